"""FCI: the search for separating sets beyond the neighbours, and the reasons for its marks."""
