"""`python -m ducklink`, for launchers that take a module."""

from ducklink.cli.app import main

if __name__ == "__main__":
    main()
