"""The flags about dice, `--dice` and `--bias`, and the command `fairness`."""

import os
import re
from argparse import Namespace

import numpy as np
from numpy.typing import NDArray

from crapsim._api.cli.output import check_files, deliver, tell
from crapsim._base.checks import shown
from crapsim._results.fairness import Fairness
from crapsim._table.dice.arrays import as_dice, weights_of
from crapsim._table.dice.bias import Bias
from crapsim._table.dice.logs.read import Log, read_log


def _log(args: Namespace, path: str, takes_odd_face: bool = False) -> Log:
    return read_log(path, args.layout, args.column, args.skip_invalid, takes_odd_face)


def _bias_file(args: Namespace) -> str | None:
    """Return the value of `--bias` if it names a file of rolls, and None if it does not."""
    text: str | None = getattr(args, "bias", None)
    is_file = text and (text == "-" or os.path.exists(text) or re.search(r"^[^=]*\.[a-z]+$", text))
    return text if is_file else None


def check_log_flags(args: Namespace) -> None:
    """Refuse flags about dice that contradict each other, or that lack the flag they qualify."""
    has_log = getattr(args, "dice", None) is not None or _bias_file(args) is not None
    for name in ("layout", "column", "skip-invalid"):
        if getattr(args, name.replace("-", "_"), None) not in (None, False) and not has_log:
            raise ValueError(f"--{name} says how to read a file of rolls, and none is given")
    if getattr(args, "point_only", False) and args.bias is None:
        raise ValueError("--point-only says when the dice are unfair, so it needs --bias")
    if getattr(args, "dice", None) is not None and getattr(args, "bias", None) is not None:
        raise ValueError("--dice gives the rolls, so it cannot go with --bias")


def _typed_rolls(text: str) -> NDArray[np.uint8]:
    """Read rolls that were typed as the value of `--dice`: totals `6,8,5` or faces `3-3,4-4`."""
    rolls = [roll.split("-") for roll in text.replace(",", " ").split()]
    if {len(roll) for roll in rolls} not in ({1}, {2}) or not all(map(all, rolls)):
        raise ValueError(
            f"--dice must be all totals, as in 6,8,5, or all faces, as in 3-3,4-4, "
            f"not {shown(text)}"
        )
    return as_dice([[*map(int, roll)] if roll[1:] else int(*roll) for roll in rolls])


def recorded_rolls(args: Namespace) -> NDArray[np.uint8]:
    """Return the rolls that `--dice` gives, whether they are typed or in a file."""
    if re.fullmatch(r"[-,\s]*\d[-\d,\s]*", args.dice, re.ASCII) and not os.path.exists(args.dice):
        if args.layout or args.column or args.skip_invalid:
            raise ValueError("--layout, --column and --skip-invalid are for a file of rolls")
        return _typed_rolls(args.dice)
    log = _log(args, args.dice)
    rolls = log.in_order()
    tell(log)
    return rolls


def bias_of(args: Namespace) -> Bias | None:
    """Return the unfair dice that `--bias` and `--point-only` describe, or None for fair dice."""
    if args.bias is None:
        return None
    if path := _bias_file(args):
        tell(log := _log(args, path))
        return Bias(pairs=weights_of(log.counts), point_only=args.point_only)
    form, _, value = (each.strip() for each in args.bias.lower().partition("="))
    numbers = value.strip("[]()").replace(",", " ").split()
    if form == "srr" and value:
        return Bias(srr=value, point_only=args.point_only)
    if form == "faces":
        return Bias(faces=numbers, point_only=args.point_only)
    if form == "pairs" and len(numbers) == 36:
        return Bias(pairs=[numbers[i : i + 6] for i in range(0, 36, 6)], point_only=args.point_only)
    raise ValueError(
        "--bias must be like srr=6.5 or faces=1,1,1,1,1,2, or pairs= and 36 weights, or a file "
        f"of recorded rolls, not {shown(args.bias)}"
    )


def fairness(args: Namespace) -> None:
    check_files(args)
    tell(log := _log(args, args.dice, takes_odd_face=True))
    deliver(Fairness(log.counts, log.rolls, log.odd_face), args)
