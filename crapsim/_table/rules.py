"""House rules, from keywords, text or a TOML file."""

import dataclasses
import numbers
import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

from crapsim._base.checks import shown, unknown
from crapsim._base.files import PathLike, as_path, read_text
from crapsim._base.money import Dollars, to_cents, to_dollars
from crapsim._table.endings import MAX_PAY, read_pay, written_pay
from crapsim._table.side_bet import SideBet, read_side_bets

FORMAT = 1
MAX_ODDS = 1000
_MAX_DOTS = 100
_KEY_DOT = re.compile(r"\.(?=\s*[\w\"'-])")


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The house rules. Each keyword also takes its value as text, such as ``"true"``.

    Parameters
    ----------
    odds : number, or three such as "3-4-5"
        The most odds allowed, as a multiple of the flat bet. Three are for 4/10, 5/9 and 6/8.
        The don't side may lay enough to win as much.
    field_2, field_12 : {2, 3}
        What the field pays on those totals.
    commission : {"up-front", "on-win", "buy-on-win"}
        When buy and lay bets pay their 5%. With the last, lay bets pay it up front.
    commission_rounding : {"nearest", "down", "up"}
        How the 5% is rounded to a chip. It is always one chip at least.
    proper_odds : bool
        Whether odds are rounded down to a stake that pays in full.
    chip : dollars
        Stakes are multiples of it, and winnings are rounded down to one.
    table_min, table_max : dollars, optional
        Neither applies to odds, nor the minimum to centre and side bets.
    hardways_work : bool
        Whether hardways work on the come-out.
    crapless : bool
        Whether 2, 3, 11 and 12 are points.
    fire_3 : number, optional
        What Fire pays, "to 1", for three different points. By default it loses.
    fire_4, fire_5, fire_6, small, tall, all, hop, hop_pair : number
        Pay tables, "to 1".
    any_seven, any_craps, two, three, eleven, twelve : number
        Pay tables, "to 1". The horn, world and C and E are built from these.
    bar : {12, 2}
        The total that pushes a don't bet on its first roll.
    hard_4, hard_6 : number, or text such as "15/2"
        What that hardway and its twin (10, 8) pay, "to 1".
    place_4, place_5, place_6 : number, or text such as "7/6"
        What a place bet on that number and its twin pays, "to 1".
    side_bets : list of SideBet
        Bets of your own.
    """

    odds: str | float = "3-4-5"
    field_2: int = 2
    field_12: int = 2
    commission: str = "up-front"
    chip: Dollars = 1
    table_min: Dollars | None = None
    table_max: Dollars | None = None
    hardways_work: bool = False
    crapless: bool = False
    fire_4: float = 24
    fire_5: float = 249
    fire_6: float = 999
    small: float = 30
    tall: float = 30
    all: float = 150
    hop: float = 15
    hop_pair: float = 30
    any_seven: float = 4
    any_craps: float = 7
    two: float = 30
    three: float = 15
    eleven: float = 15
    twelve: float = 30
    commission_rounding: str = "nearest"
    proper_odds: bool = False
    fire_3: float | None = None
    bar: int = 12
    hard_4: Fraction | float | str = 7
    hard_6: Fraction | float | str = 9
    place_4: Fraction | float | str = Fraction(9, 5)
    place_5: Fraction | float | str = Fraction(7, 5)
    place_6: Fraction | float | str = Fraction(7, 6)
    side_bets: Sequence[SideBet] = ()

    def __new__(cls, **keywords: Any) -> "Rules":
        for key in keywords.keys() - cls.__dataclass_fields__.keys():
            raise _unknown(key, key)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for key, value in vars(self).items():
            object.__setattr__(self, key, _READERS.get(key, _pay)(key, value))
        for key in ("table_min", "table_max"):
            limit = getattr(self, key)
            if limit and to_cents(key, limit) % to_cents("chip", self.chip):
                raise ValueError(f"{key} must be a multiple of the chip ({self.chip}), not {limit}")
        if self.table_min and self.table_max and self.table_max < self.table_min:
            raise ValueError(
                f"table_max must be at least table_min ({self.table_min}), not {self.table_max}"
            )

    def __repr__(self) -> str:
        return f"Rules({', '.join(f'{k}={v!r}' for k, v in changed_rules(self).items())})"


def _unknown(key: str, given: object) -> Exception:
    kind, _, number = key.partition("_")
    if number in ("8", "9", "10") and hasattr(Rules, twin := f"{kind}_{14 - int(number)}"):
        return ValueError(f"there is no house rule {key}; {twin} sets the pay of both numbers")
    return unknown("house rule", given, Rules.__dataclass_fields__)


def _word(value: object) -> object:
    return re.sub(r"[\s_]+", "-", value.strip().lower()) if isinstance(value, str) else value


def _number(key: str, value: object, low: float, high: float, allowed: str) -> float:
    problem = f"{key} must be {allowed}, not {shown(value)}"
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real):
        raise TypeError(problem)
    try:
        number = float(value)
    except (ValueError, OverflowError):
        raise ValueError(problem) from None
    if not low <= number <= high or round(number, 4) != number:
        raise ValueError(problem)
    return int(number) if number.is_integer() else number


def _pay(key: str, value: object) -> float:
    return _number(key, value, 1, MAX_PAY, f'a pay "to 1", from 1 to {MAX_PAY:,}')


def _hardway_pay(key: str, value: object) -> Fraction | float:
    pay = read_pay(key, value, 1)
    return pay if isinstance(plain := written_pay(pay), str) else plain


def _either(low: int, high: int, key: str, value: object) -> float:
    number = _number(key, value, low, high, f"{low} or {high}")
    if number not in (low, high):
        raise ValueError(f"{key} must be {low} or {high}, not {shown(value)}")
    return number


def _odds(key: str, value: object) -> str | float:
    if isinstance(value, str):
        value = str(_word(value)).removesuffix("x")
        if re.fullmatch(r"3x?[-/]?4x?[-/]?5", value):
            return "3-4-5"
    allowed = f'"3-4-5" or a multiple from 0 to {MAX_ODDS:,}, or any three such as "2-2-2.5"'
    several = re.split(r"x?[-/]+|x", value) if isinstance(value, str) else value
    if isinstance(several, list | tuple) and len(several) == 3:
        return "-".join(str(_number(key, each, 0, MAX_ODDS, allowed)) for each in several)
    times = _number(key, value, 0, MAX_ODDS, allowed)
    if times == 345:
        raise ValueError('odds=345 is unclear; for 3-4-5x odds write "3-4-5"')
    return times


def _choice(allowed: tuple[str, ...], key: str, value: object) -> str:
    if not isinstance(value, str) or _word(value) not in allowed:
        *others, last = (f'"{word}"' for word in allowed)
        raise ValueError(f"{key} must be {', '.join(others)} or {last}, not {shown(value)}")
    return str(_word(value))


def _dollars(key: str, value: object) -> Dollars:
    return to_dollars(to_cents(key, value))


def _optional(read: Callable[[str, object], Any], key: str, value: object) -> Any:
    return None if value is None or _word(value) == "none" else read(key, value)


def _switch(key: str, value: object) -> bool:
    word = _word(str(value)) if isinstance(value, str | bool) else None
    if word not in ("true", "false", "yes", "no"):
        raise ValueError(f"{key} must be true or false, not {shown(value)}")
    return word in ("true", "yes")


_READERS: dict[str, Callable[[str, object], Any]] = {
    "odds": _odds,
    "field_2": partial(_either, 2, 3),
    "field_12": partial(_either, 2, 3),
    "bar": partial(_either, 2, 12),
    **dict.fromkeys(("place_4", "place_5", "place_6"), partial(read_pay, least=1)),
    **dict.fromkeys(("hard_4", "hard_6"), _hardway_pay),
    "side_bets": read_side_bets,
    "commission": partial(_choice, ("up-front", "on-win", "buy-on-win")),
    "commission_rounding": partial(_choice, ("nearest", "down", "up")),
    "proper_odds": _switch,
    "fire_3": partial(_optional, _pay),
    "chip": _dollars,
    "table_min": partial(_optional, _dollars),
    "table_max": partial(_optional, _dollars),
    "hardways_work": _switch,
    "crapless": _switch,
}

RulesLike = Rules | Mapping[str, Any] | PathLike | None


def changed_rules(rules: Rules) -> dict[str, Any]:
    """Return the rules that differ from the defaults."""
    fields = dataclasses.fields(rules)
    changed = {f.name: value for f in fields if (value := getattr(rules, f.name)) != f.default}
    return {key: written_pay(x) if isinstance(x, Fraction) else x for key, x in changed.items()}


def rule_keys(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    """Spell keys one way, and refuse one that is given twice."""
    keywords: dict[str, Any] = {}
    for given, value in pairs:
        key = str(_word(given)).replace("-", "_")
        if key in keywords:
            raise ValueError(f"house rule {shown(key)} is given twice")
        if key not in Rules.__dataclass_fields__:
            raise _unknown(key, given)
        keywords[key] = value
    return keywords


def with_changes(rules: Rules, changes: Mapping[str, Any]) -> Rules:
    """Side bets are added, and take the place of any with the same name."""
    keywords = rule_keys(list(changes.items()))
    added = read_side_bets("side_bets", keywords.get("side_bets", ()))
    kept = [bet for bet in rules.side_bets if all(bet.name != new.name for new in added)]
    keywords["side_bets"] = [*kept, *added]
    return dataclasses.replace(rules, **keywords)


def parse_rules(text: str) -> Rules:
    # The time and memory that tomllib takes grow with the square of a dotted key's length.
    for number, line in enumerate(text.splitlines(), 1):
        if not line.lstrip().startswith("#") and len(_KEY_DOT.findall(line)) > _MAX_DOTS:
            raise ValueError(f"line {number} has more than {_MAX_DOTS} dots; no rule is so deep")
    try:
        data = tomllib.loads(re.sub("\r+\n?", "\n", text))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f'not TOML, with lines such as commission = "on-win": {error}') from None
    except RecursionError:
        raise ValueError("nested too deeply") from None
    version = data.pop("format", FORMAT)
    if str(version) != str(FORMAT):
        raise ValueError(f"it has format {shown(version)}, and this crapsim reads format {FORMAT}")
    table = data.pop("rules") if isinstance(data.get("rules"), dict) else {}
    try:
        return Rules(**rule_keys([*data.items(), *table.items()]))
    except TypeError as error:
        raise ValueError(error) from None


def as_rules(rules: RulesLike) -> Rules:
    if rules is None or isinstance(rules, Rules):
        return rules or Rules()
    if isinstance(rules, Mapping):
        return Rules(**rule_keys(list(rules.items())))
    if not isinstance(rules, str | os.PathLike):
        raise TypeError(f"rules must be a Rules, a dict or a TOML file's path, not {shown(rules)}")
    path = as_path("rules", rules)
    text = read_text(path, "rules file", 1)
    try:
        return parse_rules(text)
    except ValueError as error:
        raise ValueError(f"rules file {path}: {error}") from None
