"""`python -m cotrace` is the `cotrace` command."""

from cotrace.cli.main import console

if __name__ == "__main__":
    console()
