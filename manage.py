#!/usr/bin/env python
"""The `casino` command, from a checkout."""

from casino.cli import main

if __name__ == "__main__":
    main()
