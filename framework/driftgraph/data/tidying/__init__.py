"""What people's tables hold that a search would misread: each is mended with a warning, or refused."""
