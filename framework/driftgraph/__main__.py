"""`python -m driftgraph`."""

from driftgraph.cli import main

if __name__ == "__main__":
    main()
