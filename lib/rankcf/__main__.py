"""Lets `python -m rankcf` stand for the `rankcf` command."""

from rankcf.cli import main

if __name__ == "__main__":
    main()
