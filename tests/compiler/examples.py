"""An example for each row of the front end's list. `probing.py` says what the names are.

An example of a model calls each of the row's functions. None raises an error that it does not
catch, and none changes a value that it did not make, apart from `h`.
"""

from crapsim._compiler.frontend.kinds import ERRORS

COMPARED = "({0} == {1}, {0} != {1}, {0} < {1}, {0} <= {1}, {0} > {1}, {0} >= {1})"
SYMBOLS = ["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"]
OF_FLOATS = ["sqrt", "fabs", "exp", "log", "log2", "log10", "sin", "cos", "tanh"]
SET_METHODS = ["union", "intersection", "difference", "symmetric_difference"]


def each(template, words):
    return f"({', '.join(template.format(word) for word in words)},)"


def caught(*statements, error="TypeError"):
    tries = (
        f"try:\n    {x}\nexcept {error}:\n    seen += {i}\n" for i, x in enumerate(statements, 1)
    )
    return f"seen = 0\n{''.join(tries)}seen"


def changed(start, *statements):
    return "".join(f"{statement}\n" for statement in (f"c = {start}", *statements)) + "c"


EXAMPLES = {
    # Numbers
    "+ - *": "n + r, n - x, n * r, b + b, p.net * 0.1, WHOLES[r] - n, Level.MID * n",
    "/ // %": "n / r, n // r, n % -r, x // 0.7, x % -0.7, p.net // 3, REALS[r] / r",
    "divmod": "divmod(n, r), divmod(x, -1.5)",
    "**": "n**3, pow(abs(x), 1.5), x**2",
    "& | ^": "n & r, n | r, n ^ r, b & (r > 6), b ^ (r > 6), FIELD[r] | b",
    "<< >>": "n << 3, n >> 2",
    "signs": "-n, +p.net, ~n, abs(x), operator.abs(n), -REALS[r]",
    "numbers compared": COMPARED.format("n", "x") + " + " + COMPARED.format("WHOLES[r]", "r"),
    "bool(number)": "bool(n), bool(x), bool(p.net), bool(FIELD[r])",
    "float": "float(n), float(b), float(p.net)",
    "to whole": "int(x), math.trunc(x), math.floor(x), math.ceil(x), int(b), int(REALS[r])",
    "round": "round(x), round(x * 0.29, 2), round(5 * n, -1), round(x, ndigits=0)",
    "operator.index": "operator.index(n), operator.index(WHOLES[r])",
    "math": each(
        "math.{}(abs(x) % 5 + 1)",
        OF_FLOATS,
    )
    + " + (math.pow(1.1, r), math.log(abs(n) + 1, 3))",
    "math.isnan": each("math.{}(math.nan if b else x * 1e308)", ["isnan", "isinf", "isfinite"]),
    "is_integer": "x.is_integer(), (x * 1e308).is_integer()",
    "bit_count": "abs(n).bit_count()",
    "NumPy": "np.sqrt(abs(n)), np.abs(n), np.minimum(n, 2), np.maximum(x, 1), np.clip(x, -1, 2)",
    # Text
    "text + text": "'place ' + str(r)",
    "str(number)": "str(r), repr(r), f'{r:d}'",
    "str(text)": "str(f'{r}'), format(f'{r}')",
    "str.format": "'{0}-{k:>3}'.format(r, k=b), '{}!'.format(r)",
    "text % values": "'%d and %s' % (r, b), 'hard %s' % r",
    "str.join": "'-'.join(str(k) for k in h[:2])",
    # Tuples and lists
    "list": "list(k for k in h if k), list()",
    "list.copy": "c = h.copy()\nc.append(n)\nc, h",
    "tuple": "tuple(h), tuple()",
    "range": "list(range(r % 4)), list(range(n, n - 5, -2))",
    "slice": "BOX[slice(r % 4)], BOX[r % 3 :: 2]",
    "len(sequence)": "len(h), len(BOX)",
    "len(range)": "len(range(n)), len(range(3, 90, 7))",
    "sequence + sequence": "h + [n], (n,) + BOX[:2] + tuple(h)",
    "sequence * count": "h[:2] * (r % 3)",
    "count * sequence": "(r % 3 - 1) * (n, x)",
    "sequence[index]": "h[-1], BOX[r % 6], LADDER[b], BOX[Level.MID]",
    "sequence[slice]": "h[1:], h[::-1], LADDER[n:]",
    "array[index]": "WHOLES[r], REALS[r], BYTES[r], GRID[r][1]",
    "array[i, j]": "GRID[r, n % 3 - 3], GRID[1, 2]",
    "list[index] =": changed("[1, 2, 3]", "c[r % 3] = x"),
    "list[slice] =": changed("[1, 2, 3]", "c[r % 3 : 2] = h"),
    "del list[index]": changed("[1, x, n]", "del c[r % 6 - 3]"),
    "del list[slice]": changed("[1, x, n]", "del c[: r % 3]"),
    "list.append": changed("h", "b and c.append(n)"),
    "list.extend": changed("[n]", "c.extend(k for k in h if k)", "c.extend(QUEUE)"),
    "list += items": changed("[n]", "d = c", "d += h"),
    "list *= count": changed("[n]", "d = c", "d *= r % 3"),
    "list.pop": "c = [n, 2, x]\nc.pop(), c.pop(r % 2), c",
    "list.remove": changed("[0, 1, 2, 1]", "c.remove(r % 3)"),
    "list.insert": changed("[1, 2]", "c.insert(n, x)"),
    "list.sort": changed("[3, n, r]", "c.sort(key=abs, reverse=b)"),
    "list.reverse": changed("h", "c.reverse()"),
    "list.clear": changed("h", "b and c.clear()"),
    "count": "h.count(1), (n, r, 4.0).count(4)",
    "index": "[*h, 1].index(1), (n, r, 4).index(4)",
    "tuples compared": COMPARED.format("(r % 2, n)", "Pair(1, 1)"),
    "lists compared": COMPARED.format("h", "[1, 1]"),
    "in range": "n in range(-11, 90, 6), r in range(9, 2, -2), r in range(0)",
    "in array": "n in WHOLES",
    "in sequence": "n in h, r in BOX, x in range(3), 1 in iter(h)",
    "named tuple": "Pair(r, high=x).high, Pair(n, 1)",
    "_make": "Pair._make([r, n])",
    "_replace": "Pair(r, n)._replace(low=x)",
    "_asdict": "Pair(r, n)._asdict()",
    # Dicts
    "dict": "dict(zip('ab', h), c=n), dict(ORDERED), dict()",
    "dict.copy": changed("UNITS.copy()", "c[4] = n"),
    "dict.fromkeys": "dict.fromkeys(h, n)",
    "len(dict)": "len({r: 1, 7: 2}), len(set(h)), len(UNITS.keys())",
    "dict[key]": "{True: n, False: x}[b], UNITS[4]",
    "dict.get": "UNITS.get(r), UNITS.get(n, x), UNITS.get(x, 3)",
    "in dict": "n in UNITS, r in HORN, 1 in set(h)",
    "dict[key] =": changed("{1: 0}", "c[r % 3] = n"),
    "del dict[key]": changed("{0: 5, 1: n, 2: 7}", "del c[r % 3]", "c[1] = 4"),
    "dict.pop": "c = {0: n, 1: 3}\nc.pop(0), c.pop(r % 3, None), c",
    "dict.setdefault": "c = {1: 3}\nc.setdefault(r % 3, n), c",
    "dict.update": changed("{1: 3}", "c.update({r % 3: n}, k=x)", "c.update([(9, r)])"),
    "dict.clear": changed("{1: n}", "b and c.clear()"),
    "dict | dict": changed("{2: n} | {r % 3: 1}", "d = c", "d |= {1: x, 0: 4}"),
    "dicts compared": "{1: r % 2} == {r % 3: 1}, {1: r % 2} != {1: True}",
    "views": "c = {r % 3: n, 1: x}\nlist(c.keys()), list(c.values()), list(c.items())",
    "in view": "c = {r % 3: n}\n1 in c.keys(), 1 in c.values(), (1, 1) in c.items()",
    "defaultdict[key]": "DEFAULTS[r], DEFAULTS[n]",
    "defaultdict read": "c = ONLY_READ\nlen(c), bool(c), r in c, c.get(r), [*c, *c.keys()], "
    "[*c.values(), *c.items()]",
    "Counter": "list(collections.Counter(h).items())",
    "counter[key]": "c = collections.Counter(h)\nc[1], 2 in c, c.get(0), len(c), list(c)",
    "most_common": "c = collections.Counter(h)\nc.most_common(1), c.most_common()",
    "Counter.total": "collections.Counter(h).total()",
    # Sets
    "set": "set(h), frozenset({r % 3: 1}), list(set([12, 3, 11, 2]))",
    "set.copy": changed("set(h).copy()", "c.add(len(frozenset(h).copy()))"),
    "set | set": each("set(h) {} {{1, 5}}", "|&-^") + " + ({r % 3: 1}.keys() & {1},)",
    "set.union": each("set(h).{}([1, 5])", SET_METHODS)
    + " + "
    + each("frozenset(h).{}([1, 5])", SET_METHODS),
    "set |= set": changed("set(h)", "d = c", "d |= {7}", "d &= {0, 1, 7}", "d -= {0}", "d ^= {1}"),
    "set.add": changed(
        "{9, r % 3}",
        *("b and c.clear()", "c.add(8)", "c.remove(8)", "c.discard(1)", "c.update(h, [4])"),
        *("c.intersection_update([0, 1, 4, 9])", "c.difference_update([0])"),
        "c.symmetric_difference_update([1, 2])",
    ),
    "sets compared": COMPARED.format("set(h)", "{0, 1}"),
    "set.issubset": each("set(h).{}([0, 1])", ["issubset", "issuperset", "isdisjoint"])
    + " + "
    + each("frozenset(h).{}([2])", ["issubset", "issuperset", "isdisjoint"]),
    # Objects
    "getattr": "getattr(SETTINGS, 'stake'), getattr(Stake(n), 'other', r)",
    "hasattr": "hasattr(p, 'roll'), hasattr(p, 'chips'), hasattr(p.point, 'real')",
    "setattr": "c = Tray()\nc.last = n\nsetattr(c, 'first', r)\nc.last, c.first",
    "object.__setattr__": "Stake(n).amount * Stake(1, r).times",
    "instance": "Tray(n, r).chips",
    "__init__": each("{}(n).args", [cls.__name__ for cls in ERRORS])
    + " + (Stop(n).args, Plain().k)",
    "super": "Rack(n).chips",
    "special methods": "c = Tray(*h, 2)\nc[0] = n\ndel c[-1]\n"
    "bool(c), len(c), list(c), c[0], 1 in c",
    "instance + x": COMPARED.format("Chips(n)", "Chips(r)") + " + " + each("Chips(n) {} r", "+-*"),
    "x + instance": COMPARED.format("r", "Chips(n)") + " + " + each("r {} Chips(n)", "+-*"),
    "is": "operator.is_(p.point, None), operator.is_not(b, True), h is h, h is list(h)",
    "isinstance": each("isinstance({}, int | tuple)", ["n", "x", "b", "p.net", "p.dice", "h"]),
    "type": each("type({}).__name__", ["n", "x", "p.net", "p.point", "WHOLES[r]", "Rack()"]),
    "callable": "callable(n), callable(len), callable(lambda: 0), callable(Tray())",
    "partial": "functools.partial(round, x)(ndigits=1)",
    "partial()": "DOUBLE(n)",
    "itemgetter()": "operator.itemgetter(0, -1)(h), operator.attrgetter('high')(Pair(r, n))",
    "cached()": "cached(n) + cached(r)",
    "copy": changed("copy.copy(LADDER)", "c[0] = n"),
    "deepcopy": "d = {'a': [h], 'b': (1,)}\nc = copy.deepcopy(d)\nc['a'][0].append(n)\nc, d",
    # Iteration
    "iter(sequence)": "[k + n for k in h]",
    "iter(dict)": "[k for k in {r % 3: 1, 1: 2}], [k for k in {12, 3} | HORN]",
    "iter(view)": "[k for k in {r % 3: n, 1: 2}.values()]",
    "iter(range)": "[k for k in range(r % 3, 3)]",
    "iter(text)": "[k for k in f'a{r}']",
    "iter(iterator)": "[k for k in iter(iter(h))]",
    "iter(constant)": "[k.name for k in Phase], [k + n for k in QUEUE], [*GRID[1]]",
    "next": "next(iter(h)), next((k for k in h if k > 1), None)",
    "zip": "list(zip(h, (k for k in BOX if k > r))), list(zip(h, h, strict=True))",
    "enumerate": "list(enumerate((k for k in h if k), start=n))",
    "reversed": "list(reversed(h)), list(reversed({r % 3: 1, 1: 2})), list(reversed('ab'))",
    "map": "list(map(operator.add, h, BOX))",
    "starmap": "list(itertools.starmap(max, zip(h, h[::-1])))",
    "filter": "list(filter(None, h)), list(filter(lambda k: k > r, BOX))",
    "any all": "any(h), all(h), any(k > 1 for k in h), all(set(h)), all(map(bool, h))",
    "min max": "min(n, r), max(n, x), max(h, key=lambda k: k % 2), min(h[1:], default=None)",
    "sum": "sum(h), sum([x, 0.1, n, 0.2], 0.3), sum(set(h)), sum([[n], h], [])",
    "math.prod": "math.prod(h), math.prod([x, 0.1], start=r)",
    "sorted": "sorted([n, r, x]), sorted(h, key=lambda k: k % 2, reverse=True)",
    "mean": "statistics.mean(h), statistics.fmean([n, r])",
    "reduce": "functools.reduce(operator.sub, h, n)",
    "bisect": "bisect.bisect(BOX, r), bisect.bisect_left(sorted(h), 1), "
    "bisect.bisect(BOX, n, 1, 4)",
    "insort": changed("[4, 8]", "bisect.insort(c, r)"),
    "chain": "list(itertools.chain(h, (n,)))",
    "chain.from_iterable": "list(itertools.chain.from_iterable([h, (n,)]))",
    "accumulate": "list(itertools.accumulate(h)), list(itertools.accumulate(h, max, initial=1))",
    "pairwise": "list(itertools.pairwise(h))",
    "takewhile": each("list(itertools.{}(bool, h))", ["takewhile", "dropwhile"]),
    # Operators on anything
    "bool(collection)": "bool(h[1:]), bool(set(h) - {0}), bool(range(n)), bool(UNITS)",
    "bool(other)": "bool(p.dice and None), bool(f'{n}'), bool(iter(())), bool(len)",
    "not": "operator.not_(n), operator.truth(h[1:])",
    "+=": changed("r", *(f"c {x}= 2" for x in SYMBOLS if x != "/"), "c /= 2")[:-1]
    + caught("d = 2; d @= r")
    + " + c",
    "unlike compared": caught(*(f"p.point {x} n" for x in ("<", "<=", ">", ">=")))
    + ", n == 'a', h != (1,), p.point == Phase.HOT",
    "None + x": caught(*(f"(None if b else 2) {x} (r % 3 + 1)" for x in SYMBOLS)),
    "x + None": caught(*(f"r {x} (None if b else 2)" for x in SYMBOLS)),
    "None[x]": caught("p.dice[r % 2]", "n[0] = 1", "del x[0]", "r in p.dice"),
    "x[None]": caught("h[p.point and 0]", "h['a'] = 1"),
    "iter(None)": caught("low, high = p.dice", "len(p.dice)"),
    "same": "Tray in [r, Tray], h in [n, h], x in [n, 1.0]",
    "in_any_order": "sorted(set(h))",
    "require_total_order": "sorted([(x, 'a'), (1.0, 'b')])",
    "abandon": "bisect.bisect(BOX, r, -1 if n > 9999 else 0)",
    # Folded
    "operators": "Fraction(r, 3) < 2, SINGLES[r] + 1, (WHOLES + r)[2], f'{r}' < '5'",
    "subscripts": "'abc'[r % 3], GRID[r, 1:].tolist(), str(r) in '2345', len(str(r)), "
    "Phase['HOT'].value",
    "multiplication": "'ab' * (r % 3), BYTES[r] * BYTES[0]",
    "powers": "2 ** (r - 3), pow(r, 5, 7)",
    "left shift": "1 << r",
    "templates": "'%5.1f' % r, '{0[0]!r}'.format((r,)), '{a}'.format_map({'a': r})",
    "format": "f'{r:>{r % 3 + 1}x}'",
    "rounding": "round(REALS[r], 2), round(123.456, r % 3)",
    "conversions": "int(str(r), 16), chr(64 + r), bin(r), repr((r, b)), float(f'{r}.5')",
    "signs and getters": "-b, ~FIELD[r], operator.itemgetter(r % 2)((5, 6))",
    "reductions": "sum(LADDER), max('abc'), sorted(HORN), issubclass(bool, int)",
    "reversal": "list(reversed(QUEUE))",
    "counting": "math.comb(r, 2), math.factorial(r % 5)",
    "more math": "math.gcd(r, 6), math.isqrt(r), math.hypot(r, 2), math.fsum([0.1] * (r % 4))",
    "number methods": "r.bit_length(), (0.5 if b else 2.0).as_integer_ratio()",
    "text methods": "f'place {r}'.upper().split(), str(r).startswith('1')",
    "padding": "str(r).zfill(3)",
    "replacing": "f'a{r}'.replace('1', 'one'), '-'.join(('a', 'b'))",
    "searches": "(*BOX, r).index(r, 1), range(20).index(r)",
    "set algebra": "list(HORN.union([20, 28])), HORN.issubset(BOX)",
    "views of others": "list(COUNTS.items())",
    "collections": "list(collections.deque((1, r, 3), 2)), list(ORDERED.keys())",
    "counters": "COUNTS.most_common(r % 3), collections.Counter({'a': r})['a']",
    "environment": "os.getenv('CRAPSIM_UNSET', 'a'), os.environ.get('CRAPSIM_UNSET')",
    "enums": "Phase(r % 3 + 1).name, (Sides(r % 8) & ~Sides.DO).value",
    "fractions": "Fraction(r, 8).limit_denominator(3).denominator",
    "decimals": "str((Decimal(r) / 7).quantize(Decimal('0.01')))",
    "statistics": "statistics.median(h), statistics.mode(h)",
    "searching": "bisect.bisect(BOX, 7)",
    "islice": "list(itertools.islice(h, 1, None)), list(itertools.repeat(r, 2))",
    "combinations": "[n * i * j for i, j in itertools.combinations(BOX[:3], 2)]",
    "NumPy of one": "np.sum(h), np.array(h).max(), WHOLES[r].item(), WHOLES[:3].tolist()",
    "NumPy of two": "np.searchsorted(WHOLES, r), np.dot(h, h)",
    "NumPy's rounding": "np.round(REALS[r], 1), REALS.astype(int)[r]",
    "NumPy of three": "np.interp(r, [2, 12], [5, 50])",
    "NumPy's ranges": "np.arange(r + 1)[-1]",
    "dollars": "p.bet('field', to_cents('x', 5) // 100)",
}

# What the player sees and does.
PLAYER = {
    name: f"p.{name}"
    for name in (
        *("point", "roll", "dice", "new_shooter", "rolls", "shooters", "hand_rolls", "buy_in"),
        *("goal", "rules.chip", "memory.get('k')", "can_bet('come')", "won()", "lost('field')"),
    )
} | {
    **{name: f"p.{name}, +p.{name}" for name in ("net", "cash", "bankroll", "hand_net")},
    **{
        name: f"p.keep('pass 5 odds 1x, come 5 odds 2x limit 2')\np.{name}('come')"
        for name in ("stake", "odds_on", "count", "hits")
    },
    "keep": "p.keep(f'place 9 {abs(n) + 5}, ${22 * r} inside point-on')",
    "bets": "p.keep('come 5 limit 2')\np.bets",
    "bet": "p.bet('horn', WHOLES[r] + 4), p.bet(Word.horn, '$8')",
    "odds": "p.keep('dont-come 6 limit 1')\np.odds('dont-come', abs(n))",
    "press": "p.bet('big 8', 5) and p.press('big 8', r)",
    "take_down": "p.bet('lay 4', 40) if b else p.take_down('lay')",
    "switch": "p.bet('hard 6', 2)\np.switch('hard', 'off' if r % 2 else 'working')",
    "leave": "p.leave() if n > 6 + r else None",
}
