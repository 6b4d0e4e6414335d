"""`python -m crapsim`."""

from crapsim._cli.main import console

if __name__ == "__main__":
    console()
