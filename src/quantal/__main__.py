"""`python -m quantal`."""

from quantal.cli import main

if __name__ == "__main__":
    main()
