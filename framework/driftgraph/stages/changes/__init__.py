"""Where each changing mechanism differs from its usual self, in what way, and by how much."""
