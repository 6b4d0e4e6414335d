"""Writes random strategies that press, as source text, from a seeded generator."""

from tests.compiler.probing import define

BETS = ["place 6", "place 5", "place 4", "hard 8", "field", "pass", "dont-pass", "buy 10", "lay 9"]


def _raised(random):
    """An amount for a bet that has just won. `old` was its stake, and `count` is shared."""
    k = random.randint(2, 5)
    return random.choice(
        [
            *(f"old + {k}", f"old + p.won(name) // {k}", f"old * {k + 1} // {k}"),
            *(f"old + round(p.won(name) / {k})", f"int(old * 1.{k})", f"max(5, old - {k})"),
            *(f"5 + {k} * p.hits(name)", "5 + count", f"(5, 12, 30)[count % 3] + old // {k}"),
            *(f"old + 6 if count > {k} else old", f"2 * old if count % {k} == 0 else old"),
            *(f"5 * (1 + count) if count < {k} else 5", f"old + 5 if old < {20 * k} else 5"),
            f"old + (3 if old % {k} else 1)",
        ]
    )


def pressing_function(random, top=None):
    """Return a function and its source. With a `top`, it has few states."""
    names = random.sample(BETS, random.randint(1, 2))
    counted = random.choice(["p.won()", f"p.won({names[0]!r})", "p.roll in (6, 8)", "p.point"])
    lines = [
        "def strategy(p):",
        "    m = p.memory",
        f"    count = 0 if p.new_shooter else m['count'] + (1 if {counted} else 0)",
        f"    count = m['count'] = {'min(count, 3)' if top else 'count'}",
    ]
    for name in names:
        amount = _raised(random).replace("p.hits(name)", "count" if top else "p.hits(name)")
        lines += [
            f"    name = {name!r}",
            "    old = m.get(name, 6)",
            "    if p.won(name):",
            f"        old = {f'min({top}, {amount})' if top else amount}",
            f"    if p.lost(name){random.choice(['', ' or p.new_shooter'])}:",
            "        old = 6",
            f"    if p.can_bet(name){random.choice(['', '', ' and p.roll != 3'])}:",
            "        p.bet(name, old)",
            "    m[name] = old",
        ]
        if "pass" in name and random.random() < 0.5:
            lines.append("    p.point and p.stake(name) and p.odds(name, '2x')")
    source = "\n".join(lines)
    return define(source), source


def pressing_table(random):
    rules = {
        "commission": random.choice(["up-front", "on-win"]),
        "chip": random.choice([1, 1, 1, 0.5]),
        "bar": random.choice([12, 2]),
    }
    biases = [None, None, {"faces": [1, 2, 0, 1, 3, 1]}, {"srr": 6.5, "point_only": True}]
    return {"rules": rules, "bias": random.choice(biases)}
