"""New rows against a saved model of the usual ones."""
