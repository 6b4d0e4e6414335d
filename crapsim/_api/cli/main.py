"""Running a command, and turning whatever ends it into an exit status."""

import contextlib
import io
import os
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError
from typing import Any, NoReturn

import crapsim
from crapsim._api.cli import dice, prompts, simulate
from crapsim._api.cli.output import StandardOutput, deliver, tell, tell_seed
from crapsim._api.cli.parser import parse
from crapsim._base.errors import Disagreement

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def _verify(args: Namespace) -> int:
    result = crapsim.verify(
        args.n, seed=args.seed, workers=args.workers, progress=sys.stderr.isatty()
    )
    tell_seed(args, result.seed)
    deliver(result, args)
    return 0 if result.passed else FAILED


_HANDLERS: dict[str, Callable[[Namespace], int | None]] = {
    "rounds": simulate.rounds,
    "walks": simulate.walks,
    "three-dice": simulate.three_dice,
    "play": prompts.play,
    "double": prompts.double,
    "fairness": dice.fairness,
    "verify": _verify,
}


def _at_the_table(args: Namespace) -> None:
    """Run a command about casino strategies. Their code loads only now, as others need none."""
    from crapsim._api.cli import table
    from crapsim._engine.jobs import forced_engine

    forced_engine()  # refuse a bad CRAPSIM_ENGINE, even if this command needs no engine
    getattr(table, args.command)(args)


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    tell(f"warning: {message}")


def main(arguments: list[str]) -> int:
    """Run the command line with these arguments, print any error, and return the exit status."""
    try:
        args = parse(arguments)
        with warnings.catch_warnings(), contextlib.redirect_stdout(StandardOutput()):
            warnings.showwarning = _show_warning
            dice.check_log_flags(args)
            status = _HANDLERS.get(args.command, _at_the_table)(args) or 0
            sys.stdout.flush()
    except KeyboardInterrupt:
        tell("interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        return 0
    except Disagreement as fault:
        tell(f"error: two engines disagree, which is a fault in crapsim or the machine: {fault}")
        return FAILED
    except (ValueError, TypeError, ImportError) as error:
        tell(f"error: {error}")
        return BAD_INPUT
    except (OSError, MemoryError, CancelledError, BrokenExecutor) as error:
        tell(f"error: the run could not finish: {str(error) or type(error).__name__}")
        return FAILED
    return status


def console() -> NoReturn:
    """Run the command line as a program: call `main`, flush the output, and end the process."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = main(sys.argv[1:])
    except SystemExit as stop:  # --help and --version
        status = int(stop.code or 0)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # or Python would try again on its way out, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    if status == INTERRUPTED:  # do not wait for a thread that is compiling
        os._exit(status)
    sys.exit(status)
