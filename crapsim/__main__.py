"""The `crapsim` command, and `python -m crapsim`."""

import os
import signal


def _stop_at_once(*_: object) -> None:
    os.write(2, b"crapsim: interrupted\n")
    os._exit(130)


def main() -> None:
    """Run the command line.

    While the package loads, Ctrl-C ends the process at once, because a `KeyboardInterrupt` inside
    an import can turn into any other error.
    """
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, _stop_at_once)
    from crapsim._api.cli.main import console

    signal.signal(signal.SIGINT, usual)
    console()


if __name__ == "__main__":
    main()
