"""What people's tables hold that a search would misread: mended where that is the one reading, else refused."""
