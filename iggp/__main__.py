"""`python -m iggp` runs the `iggp` command."""

from iggp.cli import main

main()
