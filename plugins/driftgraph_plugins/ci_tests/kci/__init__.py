"""The kernel test, in low-rank and in dense form."""
