"""Writes random strategy functions, as source text, from a seeded generator."""

from tests.compiler.examples import EXAMPLES
from tests.compiler.probing import as_function, define
from tests.side_bets import any_side_bet

NAMES = [
    *("pass", "dont-pass", "come", "dont-come", "put 6", "place 5", "place 6", "buy 4", "lay 9"),
    *("place-lose 8", "big 8", "hard 6", "field", "horn", "world", "hop 2-3", "hi-lo", "fire"),
    *("small", "repeater 4", "horn-high-yo", "mine"),
]
KINDS = [*NAMES, "place", "come 6", "dont-come 5", "hard"]
LISTS = [
    "pass 10 odds max, come 5 odds 2x limit 2",
    "dont-pass 12 odds 3-4-5x, dont-come 7 odds 25",
    "$44 inside except-point, any-craps 2 come-out",
    "put 8 10 odds 9x working, place 9 10 point-on, lay 4 40 off",
    "buy 10 25 working, tall 2",
    "place 6 and 8 12 press, buy 4 20 parlay, field 5 power-press, pass 10 half-press odds 1x",
]
NUMBERS = ["p.net", "p.cash", "p.bankroll", "p.hand_net", "p.won()", "p.lost()"]
COUNTS = ["p.rolls", "p.shooters", "p.hand_rolls", "(p.point or 0)", "(p.roll or 0)", "len(h)"]


class Writer:
    def __init__(self, random):
        self.pick, self.chance, self.between = random.choice, random.random, random.randint

    def whole(self, depth=2):
        if not depth or self.chance() < 0.25:
            name = self.pick(KINDS)
            return self.pick(
                [
                    *("a", "b", str(self.between(-3, 30)), self.pick(COUNTS)),
                    *(f"p.count({name!r})", f"p.hits({name!r})", f"m.get({self.pick('xyz')!r}, 1)"),
                    f"int({self.pick(NUMBERS)})",
                ]
            )
        x, y, k = self.whole(depth - 1), self.whole(depth - 1), self.between(2, 7)
        return self.pick(
            [
                *(f"({x} + {y})", f"({x} - {y})", f"({x} * {k})", f"({x} // {k})", f"({x} % -{k})"),
                *(f"({x} // ({y} or 1))", f"min({x}, {y})", f"max({x}, {k})", f"abs({x})"),
                *(f"({x} if {self.test(depth - 1)} else {y})", f"({x} & {y})", f"2 ** ({x} % 4)"),
                *(f"(3, 9, {y})[{x} % 3]", f"{{4: 1, 6: {y}}}.get({x}, {k})", f"(h or [{k}])[-1]"),
                f"{self.pick(['round', 'int', 'math.floor', 'math.ceil'])}({self.real(depth - 1)})",
                *(f"sum(v for v in h if v > {k})", f"h.count({k})", f"helper({x}, by={k})"),
                *(f"sorted([{x}, {y}, {k}])[1]", f"len([n for n in BOX if n < {x}])"),
            ]
        )

    def real(self, depth):
        x, name = self.whole(depth), self.pick(KINDS)
        money = self.pick([*NUMBERS, *(f"p.{f}({name!r})" for f in ("stake", "won", "odds_on"))])
        return self.pick(
            [
                *(f"{money} * 0.07", f"{x} / 4", f"{money} // 2.5", f"{x} * 0.1 % 0.7", money),
                *(f"round({x} * 0.145, 2) * 100", f"math.sqrt(abs({money}))"),
            ]
        )

    def test(self, depth=1):
        name = self.pick(KINDS)
        simple = [
            *("p.point", "p.new_shooter", "p.point is None", "p.roll in (2, 6, 7, 8)", "'x' in m"),
            *(f"p.won({name!r})", f"p.lost({name!r})", f"p.stake({name!r})", f"{name!r} in p.bets"),
            *("p.dice == (3, 3)", "m.get('mood') == 'hot'", "h[-2:] == [6, 8]", "h"),
            f"{self.whole(depth)} {self.pick(['<', '<=', '==', '!=', '>'])} {self.whole(0)}",
            f"{self.real(0)} >= {self.between(-40, 90)}",
        ]
        if not depth or self.chance() < 0.6:
            return self.pick(simple)
        a, b = self.test(depth - 1), self.test(depth - 1)
        return self.pick([f"({a} and {b})", f"({a} or {b})", f"(not {a})"])

    def action(self):
        name, stake = self.pick(NAMES), f"5 + {self.whole()} % 40"
        free = self.pick(["place", "place 6", "dont-come", "dont-pass", "lay 9", "hard"])
        line = self.pick(["pass", "dont-pass", "come", "dont-come", "put 6"])
        odds = self.pick(["'max'", "'2x'", "'1.5x'", "0", f"abs({self.whole(1)})"])
        return self.pick(
            [
                *[f"p.can_bet({name!r}) and p.bet({name!r}, {stake})"] * 4,
                *[f"p.keep({self.pick(LISTS)!r})"] * 2,
                f'p.keep(f"place 8 {{{stake}}}, field {{{stake}}}")',
                f"p.point and p.bet(f'place {{p.point}}', {stake})",
                f"p.point and p.stake({line!r}) and p.odds({line!r}, {odds})",
                "p.stake('dont-pass') > 6 and p.bet('dont-pass', 5)",
                f"p.won({name!r}) and p.can_bet({name!r}) and p.press({name!r})",
                f"p.stake('place 6') and p.press('place 6', {self.between(1, 6)})",
                f"p.take_down({free!r})",
                f"p.switch({self.pick([free, line])!r}, {self.pick(['off', 'on', 'working'])!r})",
                f"{self.pick('ab')} = {self.whole()}",
                *[f"m[{self.pick('xyz')!r}] = {self.whole()} % 1000"] * 2,
                f"m.pop({self.pick('xyz')!r}, None)",
                "m[f'seen {p.roll}'] = m.get(f'seen {p.roll}', 0) + 1; a += m.get('seen 6', 0)",
                f"m['mood'] = {self.pick(['hot', 'cold', None])!r}",
                *("h.append(p.roll or 0); del h[:-4]", "h and h.pop(0)"),
                f"p.rolls > {self.between(5, 40)} and p.leave()",
                f"p.bet({name!r}, {self.whole(1)})" if self.chance() < 0.2 else "pass",
            ]
        )

    def use(self, example):
        """Call an example with values of the kinds that `probing.START` gives it."""
        r, x = f"{self.whole(1)} % 12 + 1", f"float({self.real(0)}) % 90 - 30"
        n = self.pick([f"{self.whole(1)} % 50 - 20", f"max(-300, min({self.whole(1)}, 300))"])
        recent = f"[k % 3 for k in ({self.whole(0)}, *h[-2:])]"
        call = f"{example}(p, m, {r}, {n}, {x}, bool({self.test(0)}), {recent})"
        return f"{self.pick('ab')} += digest({call}) % 29"

    def block(self, depth, in_loop=False):
        lines = []
        for _ in range(self.between(1, 3) + 2 * (depth == 2)):
            kind = self.chance() if depth else 1
            if kind < 0.35:
                lines += [f"if {self.test()}:", *self.block(depth - 1, in_loop)]
                if self.chance() < 0.3:
                    lines.append("    " + self.pick(["return", *["continue", "break"] * in_loop]))
                if self.chance() < 0.4:
                    lines += ["else:", *self.block(depth - 1, in_loop)]
            elif kind < 0.45:
                over = self.pick(["(5, 9)", "h[:2]", "range(a % 3)"])
                lines += [f"for b in {over}:", *self.block(depth - 1, True)]
            elif kind < 0.48:
                lines += ["a %= 30", "while a > 9:", "    a -= 8", "    b += 1"]
            elif kind < 0.52:
                lines += ["try:", "    b = m['y'] // a", "except (KeyError, ZeroDivisionError):"]
                lines += self.block(0)
            else:
                lines.append(self.action())
        return [f"    {line}" for line in lines]


HELPER = """
def helper(x, *, by=2):
    if x < 0:
        return -by
    return x // by
"""


def random_function(random, rows):
    """Return a function and its source. It uses these rows of the list, on random values."""
    writer = Writer(random)
    examples = [as_function(EXAMPLES[row], f"row{i}") for i, row in enumerate(rows)]
    start = ["def strategy(p):", "    m, a, b = p.memory, 1, 2", "    h = m.setdefault('h', [])"]
    uses = [f"    {writer.use(f'row{i}')}" for i in range(len(rows))]
    end = "    p.bet('any-seven', 1 + (a + b) % 3)"
    source = "\n".join([HELPER, *examples, *start, *uses, *writer.block(2), end])
    return define(source), source


def random_table(random):
    rules = {
        "odds": random.choice(["3-4-5", 2, 10, "2-2-2.5"]),
        "commission": random.choice(["up-front", "on-win", "buy-on-win"]),
        "chip": random.choice([1, 1, 0.25, 0.01]),
        "table_min": random.choice([None, 5]),
        "table_max": random.choice([None, 60]),
        "proper_odds": random.random() < 0.5,
        "bar": random.choice([12, 2]),
        "place_6": random.choice(["7/6", 1.2]),
        "side_bets": [any_side_bet(random)],
    }
    return {
        "rules": rules,
        "bias": random.choice([None, None, {"faces": [1, 2, 0, 1, 3, 1]}, {"srr": 7.5}]),
        "bankroll": random.randint(5000, 25_000) / 100,
        "rolls": random.randint(10, 40),
        "shooters": random.choice([None, 3]),
        "goal": random.choice([None, 300]),
        "stop_loss": random.choice([None, 90]),
        "run_out": random.random() < 0.5,
    }
