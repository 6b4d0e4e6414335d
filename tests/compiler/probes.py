"""Corners of Python's data model and of the built-ins' signatures, as snippets for `probing.py`.

A blank line ends a probe, and its first line names it.
"""

CLASSES = """
class Score(NamedTuple):
    wins: int
    losses: int = 7
    def __bool__(self): return self.wins > self.losses
    def __add__(self, other): return self.wins * other
    def __eq__(self, other): return self.wins % 2 == other % 2
    def __len__(self): return 5
    __hash__ = None
class Ranked(NamedTuple):
    rank: int
    def __lt__(self, other): return self.rank > other.rank
class Backwards(tuple):
    def __iter__(self): return iter(self[::-1])
class Doubled(int):
    def __radd__(self, other): return 2 * int(self) + other
    def __gt__(self, other): return False
class Shouted(str):
    def __format__(self, spec): return self.upper()
class Forgiving(dict):
    def __missing__(self, key): return key + 100
class Upper:
    def __get__(self, owner, cls): return 0 if owner is None else owner.raw + 1
    def __set__(self, owner, value): owner.raw = 2 * value
class Lazy:
    def __get__(self, owner, cls): return 50
class Table:
    limit, upper, lazy = 25, Upper(), Lazy()
    def __init__(self, k=0): self.k = k
    @functools.cached_property
    def rows(self): return [self.k]
    @property
    def twice(self): return 2 * self.k
    @twice.setter
    def twice(self, value): self.k = value // 2
    @property
    def broken(self): raise AttributeError
    @classmethod
    def of(cls, k): return cls(k + cls.limit)
    @staticmethod
    def half(k): return k // 2
    def __call__(self, k): return k + self.k
class Wider(Table):
    limit = 50
    @property
    def twice(self): return super().twice + 1
class Anything(Table):
    def __getattr__(self, name): return len(name)
class Logged:
    def __setattr__(self, name, value): object.__setattr__(self, name, value + 1)
class Slotted:
    __slots__ = ("a", "b")
class Nosy:
    def __getattribute__(self, name): return 3
class Single:
    def __new__(cls): return 4
class Indexed:
    def __getitem__(self, i): return (1, 2, 3)[i]
class Third:
    def __index__(self): return 3
class Loud(enum.IntEnum):
    ONE = 1
    def __add__(self, other): return 99
@dataclasses.dataclass
class Plan:
    steps: list = dataclasses.field(default_factory=list)
    def __post_init__(self): self.steps.append(1)
Bits = enum.IntFlag("Bits", "A B C")
BACKWARDS, DOUBLED, SHOUTED = Backwards((1, 2, 3)), Doubled(5), Shouted("ab")
FORGIVING, TABLE, INDEXED, THIRD = Forgiving({4: 1}), Table(3), Indexed(), Third()
ODD_KEYS = {True: 10, Level.MID: 20, np.int64(4): 30, 7.0: 40, Fraction(10): 50, Decimal(13): 60}
NAN = math.nan
def counting(k):
    for i in range(k):
        yield i * i
def reused(k):
    row = []
    for i in range(k):
        row.append(i)
        yield row
class Push:
    def __rshift__(self, items): items.append(7)
class Odd(enum.Enum):
    ONE = 1
    __eq__ = functools.partialmethod(lambda self, other: other % 2 == 1)
    __hash__ = None
class Closed(Pair):
    __contains__ = None
PUSH, STAKES = Push(), [Stake(1), Stake(2)]
POLICY = np.arange(50 * 11 * 13).reshape(50, 11, 13) % 17
BY_PAIR = {(net, total): net + total for net in range(-20, 20, 3) for total in (6, 7)}
@functools.cache
def is_float(key, _=0): return isinstance(key[0] if isinstance(key, tuple) else _, float)
WARM = [is_float(total, 5.0) for total in range(13)]
@functools.cache
def tower(k): return 10**10**k % 7
def both(a, /, b=2, *rest, c=3, **more): return a, b, rest, c, more
def shared(k, seen=[]): return len(seen) + k
@functools.cache
def remembered(k): return [k]
@functools.lru_cache(maxsize=None)
def fibonacci(k): return k if k < 2 else fibonacci(k - 1) + fibonacci(k - 2)
"""


def _parsed(text):
    return dict(probe.split("\n", 1) for probe in text.strip().split("\n\n"))


# These compile, and machine code plays all their sessions.
COMPILED = _parsed(r"""
true is one as a key
ODD_KEYS.get(r % 3), ODD_KEYS.get(b)

keys of other number types
ODD_KEYS.get(n), ODD_KEYS.get(x), ODD_KEYS.get(p.net), n in ODD_KEYS

the first of two equal keys stays
c = {1: 'a'}
c[True if b else 1.0] = 'b'
c

a deleted key comes back last
c = {'a': 1, 'b': 2}
if b:
    del c['a']
c['a'] = n
c, str(list(c))

a dict prints in its own order
c = {'z': 1} if b else {}
c.update(a=2, z=3)
str(c)

memory comes back sorted
m['z'], m['a'] = 1, 2
list(m)

numpy keys are remembered as ints
before = [type(k).__name__ for k in m.get('d', ())]
m['d'] = {WHOLES[1]: n}
before

memory does not keep aliases
same = m.get('u') is m.get('v')
m['u'] = m['v'] = [1]
same, m['u'] is m['v']

a set in memory that never changes has its order
list(m.setdefault('s', {12, 4, 20}))

a set literal has its order
c = {2, 3, 11, 12}
list(c), list({r * 0 + 8, 0, 16})

a set's order follows its history
c = set()
for k in (24, 16, 8, 0):
    c.add(k)
c.discard(16)
c |= {32}
list(c), list(frozenset([24, 16, 8, 0, 1, 9]))

a frozenset as a key
{frozenset({0, 1}): 5}.get(frozenset(h))

keys compare as a set
p.keep('pass 5')
p.bets.keys() == {'pass'}, p.bets.keys() >= {'pass', 'come'}

views are live
c = {}
keys, values = c.keys(), c.values()
c[r % 2] = n
len(keys), list(values)

values never compare equal
c = {1: r % 2}
c.values() == c.values(), c.items() == {(1, 0)}

values change inside a loop
c = {1: n, 2: r}
for k in c:
    c[3 - k] += c[k]
c

a list grows inside its loop
c = [r % 3]
for k in c:
    if len(c) < 3:
        c.append(k + 1)
c

a list shrinks inside its loop
c = [1, r % 2, 1, 0]
for k in c:
    if k:
        c.remove(k)
c

an iterator sees a later append
c = [1]
later = iter(c)
c.append(n)
list(later)

rows are shared
row = [5]
rows = [row] * (1 + r % 2)
row[0] = n
rows

a copy is shallow
c = [[1]]
d, e, f = c.copy(), c[:], c + []
c[0].append(n)
d, e, f

fromkeys shares its value
c = dict.fromkeys('ab', [])
c['a'].append(n)
c

iadd changes a list
c = [1]
operator.iadd(c, [n])
c

plus-equals on a tuple does not
c = d = (1,)
d += (n,)
c, d

a list extends by itself
c = [n, 1]
c += c
c.extend(c)
c

slices with a step are assigned
c = [1, 2, 3, 4]
c[::2] = n, r
del c[1::2]
c

insert clamps its index
c = [1, 2]
c.insert(-9, n)
c.insert(9, r)
c

a sort's key finds the list empty
c = [3, r, 1]
c.sort(key=lambda k: k + len(c))
c

sorting in reverse is stable
sorted([(1, 'a'), (r % 2, 'b'), (1, 'c')], key=operator.itemgetter(0), reverse=True)

min and max keep the first of equals
min(1, 1.0 * (r % 2)), max(True, r % 2), max([r % 2, 1.0])

a NaN fails every comparison
y = NAN if b else x
y < 1, y <= 1, y > 1, y >= 1, y == y, y != y, bool(y)

a NaN and a whole number
y = NAN if b else 2.0
n < y, n <= y, n >= y, p.net < NAN, p.net <= NAN, p.net != NAN

a NaN in min and max
y = NAN if b else x
min(y, 1.0), min(1.0, y), max(y, 1.0)

infinity
n < math.inf, min(math.inf, n), -math.inf < p.net, x * math.inf

a whole number against a huge one
n < 10**30, n == 2**53 + 1, n > -1e300

floor division of floats
x // 0.1, x % 0.1, -x // 3, 7.5 % -(r + 0.5), 1 // (r / 10)

rounding goes to even
round(x + 0.5), round(n / 2), round(n * 5, -1), round(x / 10, 1), round(2.675, 2)

truncation and floor differ below zero
int(x), math.floor(x), n // 4, -n % 4, n >> 1

booleans are numbers
b + b, b * 2.5, b // 1, b << 2, b**2, sum([b, b]), abs(b), round(b), b & 3, b | False

negative powers are floats
r**-1, 2 ** (r - 7), x**0, 0 ** (r % 2)

sum compensates on some Pythons
sum([0.1] * 3 + [x * 1e16, 1.0, -x * 1e16]), sum([1e16 * x, r, 0.5, -1e16 * x])

sum stops compensating at money
sum([x * 1e16, 1.0, p.net, 1.0, -x * 1e16]), sum([p.net, x * 1e16, 1.0, -x * 1e16])

sum stops compensating at NumPy's numbers
sum([REALS[r], x * 1e16, 1.0, -x * 1e16]), sum([x * 1e16, 1.0, -x * 1e16], True)

money is not an int
isinstance(p.net, int), isinstance(max(p.net, 0), int), isinstance(p.net + 0, int)

money is a real number
import numbers
isinstance(p.cash, numbers.Real), isinstance(n, numbers.Integral), isinstance(x, numbers.Rational)

money has no bits
try:
    c = p.net & 1
except TypeError:
    c = -1
c

money as an index and a key
LADDER[max(-4, min(p.net, 3))], UNITS.get(p.net), BOX[: p.net]

NumPy's booleans add as or
FIELD[r] + FIELD[r - 1], ~FIELD[r], FIELD[r] is True, FIELD[r] * 3, (WHOLES[r] > n) + (n > 0)

NumPy's numbers show in text
f'{WHOLES[r]}', repr(WHOLES[r]), str([WHOLES[r]])

NumPy's numbers multiply a list as an array
(WHOLES[r] * GRID[1]).tolist(), [1] * WHOLES[1]

NumPy rounds in its own way
100 * round(REALS[r], 2), SINGLES[r] * 100

narrow NumPy numbers compare
n > BYTES[r], BYTES[r] == 27

an int enum is an int
Level.MID + n, Level.LOW == r, n < Level.HIGH, Level(r % 3 + 1) * 2, Level.LOW is 1 * b

an int flag stays a flag
Bits.A | (r % 8), (Bits.B & r).value, Bits.C + r

an enum with its own operator
Loud.ONE + r, r + Loud.ONE

a text enum is text
Word.field == 'field', f'{Word.horn}!', Word.field + str(r), Word.horn in ('horn', r)

a named tuple with its own truth
bool(Score(r)), not Score(n), 1 if Score(r, 3) else 2

a named tuple with its own operators
Score(r) + 3, Score(r) == 1, len(Score(r))

a named tuple with its own order
Ranked(r) < Ranked(7), Ranked(r) > Ranked(7)

a named tuple is a tuple
Pair(r, 1) == (7, 1), Pair(r, n)[::-1], Pair(r, n) + (1,), [*Pair(r, n)], str(Pair(r, 1))

a tuple subclass iterates in its own way
a, c, d = BACKWARDS
a + n, list(BACKWARDS), BACKWARDS[r % 3], both(*BACKWARDS)

an int subclass has the first word
r + DOUBLED, r < DOUBLED, DOUBLED + r

a text subclass formats itself
f'{SHOUTED}{r}', '{}'.format(SHOUTED)

a dict subclass has __missing__
FORGIVING[r], FORGIVING.get(r), r in FORGIVING

iteration falls back on __getitem__
list(INDEXED), r in INDEXED

__index__ makes an index
BOX[THIRD] + n, list(range(THIRD))

a cached property is worked out once
c = Table(n)
c.rows.append(r)
c.k = 0
c.rows, TABLE.rows

a property with a setter
c = Table()
c.twice = n
c.k, c.twice, Wider(r).twice

a data descriptor beats the instance
c = Table()
c.upper = n
c.upper, Table.upper

the instance beats other descriptors
c = Table()
if b:
    c.lazy = n
c.lazy

class and static methods
Wider.of(n).k, Wider(1).of(r).k, TABLE.half(n), Table(1).half(r), TABLE(n), Table(r)(n)

an instance attribute hides the class's
c = Table()
if b:
    c.limit = n
c.limit, type(c).limit, c.__class__ is Table

__getattr__ comes last
Anything(n).k, Anything().other, hasattr(Anything(), 'x')

__setattr__ is called
c = Logged()
c.k = n
c.k

slots limit the attributes
c = Slotted()
c.a = n
try:
    c.other = 1
except AttributeError:
    c.a += 1
c.a, hasattr(c, 'b')

a dataclass runs its factory and __post_init__
Plan().steps, Plan([n]).steps

a frozen dataclass cannot be set
c = Stake(n)
if n > 9999:
    c.amount = 1
c.amount

an exception keeps its arguments
try:
    if b:
        raise Stop(n)
    raise KeyError
except (Stop, KeyError) as error:
    c = error.args, getattr(error, 'at', 0), type(error).__name__
c

a base class catches
try:
    c = h[r % 5] + UNITS[r] // (r % 2)
except LookupError:
    c = -1
except ArithmeticError:
    c = -2
c

else and finally
c = []
try:
    c.append(1 // (r % 2))
except ZeroDivisionError:
    c.append('caught')
else:
    c.append('else')
finally:
    c.append('finally')
c

finally overrides a return
def inner():
    for k in h:
        try:
            if k:
                return k
            continue
        finally:
            m['last'] = k
inner(), m.get('last')

an exception passes through a helper
def inner(c):
    c.append(1)
    c.append(h.index(2))
c = []
try:
    inner(c)
except ValueError:
    c.append(9)
c

raise from
try:
    try:
        c = UNITS[r]
    except KeyError as error:
        raise ValueError(r) from error
except ValueError as error:
    c = error.args
c

an unbound local is not any NameError
if b:
    c = 1
try:
    d = c
except UnboundLocalError:
    d = 2
d

del unbinds
c = n
if b:
    del c
try:
    d = c
except NameError:
    d = None
d

assert
try:
    assert r > 6, f'{r} is low'
    c = 0
except AssertionError as error:
    c = error.args
c

unpacking counts
try:
    first, second = h
except ValueError:
    first, *second = h
first, second

empty sequences raise
c = []
for k, action in enumerate((min, list.pop, lambda x: next(iter(x)), lambda x: x[0])):
    try:
        c.append(action(h[2:]))
    except (ValueError, IndexError, StopIteration):
        c.append(-k)
c

arguments bind
both(n), both(n, r, 1, c=x, a=5), both(*h), both(1, **{'b': n, 'z': r})

a doubled argument is an error
try:
    c = both(1, 2, b=3) if b else both(1, b=3)
except TypeError:
    c = None
c

a default is made once
k = n
def inner(a=k, *, c=[r]):
    c.append(a)
    return c
k = 0
inner()
inner(), shared(n)

closures bind late
fs = [lambda: k for k in h]
gs = [lambda k=k: k for k in h]
[f() for f in fs], [g() for g in gs]

nonlocal
total = 0
def add(k):
    nonlocal total
    total += k
for k in h:
    add(k)
total

a comprehension has its own variable
k = n
c = [k for k in h], {k: 1 for k in h}, {k for k in h}, [(last := k) for k in h]
k, c, last

and and or give an operand
n and x, (r % 2) or None, h[1:] or 'none', not h[1:], p.point and p.point + 1

comparisons chain
4 <= r < 9 != n, r in BOX in [BOX]

for and while have else
for k in h:
    if k == 2:
        break
else:
    k = -1
left = r % 4
while left:
    left -= 1
    if left == 2:
        break
else:
    left = 9
k, left

a generator function
list(counting(r % 4)), sum(counting(3)), r in counting(4)

a generator fills a list
c = []
for k in (k * n for k in h):
    c.append(k)
c.extend(k for k in h if k)
c

patterns of sequences and values
match p.dice:
    case None:
        c = 0
    case (1, high) | (high, 6):
        c = high
    case (low, *rest) if low > 3:
        c = rest
    case _:
        c = -1
c

text is no sequence to a pattern
match 'ab' if b else ['a', 'b']:
    case [_, _]:
        c = 1
    case str():
        c = 2
c

patterns of classes
match Pair(r, n) if b else Stake(r) if r > 7 else x:
    case Pair(7, high):
        c = high
    case Pair(low=low):
        c = low
    case Stake(amount, times=2):
        c = -amount
    case float(y):
        c = y
c

patterns of dicts
match {'k': r, 'n': n} if b else {'n': x}:
    case {'k': 7}:
        c = 0
    case {'k': k, **rest}:
        c = k, rest
    case {}:
        c = None
c

optional arguments of bisect
bisect.bisect([2, 4, 6, 8], r, 1), bisect.bisect_left(BOX, n, hi=3, key=operator.neg)

optional arguments of others
list(enumerate(iterable=h, start=b)), sum(h, start=n), round(x, None), (*h, 1).index(1, -2)

zip stops at the shortest
list(zip(h, BOX, 'ab')), list(zip()), dict(zip(h, h[1:]))

a range is a sequence
c = range(r % 3, 9, 2)
len(c), 4 in c, c[1], list(reversed(c)), c == range(0, 9, 2), c.start

a counter of counts
collections.Counter({'a': r})['a'], collections.Counter(f'{r}1')['1']

a counter is a dict
c = collections.Counter(h)
isinstance(c, dict), bool(c), c.most_common(0), max(c, key=c.get), sorted(c.values())

unbound methods
dict.get(UNITS, r), list(map(str.upper, ['a', str(r)])), max(UNITS, key=UNITS.get)

fields of format
'{:{}}|{!r}'.format(r, 4, 'a'), '{1}{0}'.format(r, b), f'{r=}{{}}', '%%%03d' % r

a cache with constants is used for real
fibonacci(25) + n

an import inside
from math import floor
import os.path
floor(x), os.path.sep in '/\\'

annotations inside
import typing
def inner(k: int | None, c: typing.Optional[list[int]] = None) -> tuple[int, ...]:
    return (k,)
inner(n)

a huge power in an arm that never runs
10**10**r if n > 9999 else n

a huge list in an arm that never runs
len([0] * 10**8) + len([n] * 10**8) if n > 9999 else n

other huge things in arms that never run
if n == 9001:
    n = math.factorial(10**8)
if n == 9002:
    n = len('a'.ljust(10**10)) + r
if n == 9003:
    n = sum(range(10**12))
if n == 9004:
    n = 1 << 10**11
if n == 9005:
    n = len(f'{r:1000000000000}')
if n == 9006:
    n = np.zeros((10**5, 10**5)).size
if n == 9007:
    n = Fraction('1e9999999999').numerator
if n == 9008:
    n = len(list(itertools.product(BOX, repeat=10**9)))
if n == 9009:
    n = round(5, -(10**10))
if n == 9010:
    n = Fraction('1e999_999_999').numerator
if n == 9011:
    n = len(list(itertools.product((0, 1), repeat=15000)))
if n == 9012:
    n = len(('{0}' * 19000).format('x' * 100000))
if n == 9014:
    n = tower(r + 8)
if n == 9013:
    n = np.ones((1, 100000))[[0] * 5000].size + np.round(1.5, 2 * 10**9)
n

doubling in arms that never run
if n == 9001:
    for _ in range(99):
        r *= 3**r
if n == 9002:
    c = [n]
    for _ in range(99):
        c += c
if n == 9003:
    c = f'{n}'
    for _ in range(99):
        c += c
if n == 9004:
    while True:
        pass
n

a special method need not be a function
Odd.ONE == r

a warm cache has its own answers
is_float(r, 5)

instances compare and are found
c = [Stake(4), Stake(r)]
c.remove(Stake(r))
Stake(r) == Stake(7), Stake(r) != 7, Plain() == Plain(), len(c)

a list made of constant objects is the function's own
c = STAKES + STAKES
c.append(Stake(n))
[each.amount for each in c]

a generator that reads no bets is used while betting
for k in (k for k in BOX if k != p.point):
    p.bet(f'place {k}', 30)
n

tables by several numbers
POLICY[n + 20, p.point or 0, r], BY_PAIR.get((n, r)), (p.net, r) in BY_PAIR

NumPy takes money as an object
np.clip(p.net, -5, 50), np.abs(p.net), np.minimum(p.cash, 50), np.maximum(0.5, p.net)

the mean of money
statistics.fmean([p.net, n])

an error inside a built-in is caught
try:
    c = max(p.point, 5) + min(h, key=lambda k: UNITS[k + 4])
except (TypeError, KeyError):
    c = 0
c

a message that is never read
if n > 9999:
    raise ValueError(f'{x:.2f} of {p.net:,}')
bool(f'{x:.0%}')

a deep copy of a set
c = copy.deepcopy({'seen': HORN, 'last': Pair(r, 1)})
c['seen'].add(r)
c

sorting by the first of each pair
[k for k, _ in sorted([(r, STAKES[0]), (6.5, STAKES[1])])]

a countdown
left, c = p.rolls % 9, 5
while left:
    left, c = left - 1, c + 2
c
""")

# Python raises an error in some sessions, or they depend on what the compiler cannot know.
ABANDONED = _parsed(r"""
a key is added inside the loop
c = {1: n}
for k in c:
    if r == 7:
        c[2] = 1
c

a key is swapped inside the loop
c = {1: n, 2: 0}
try:
    for k in c:
        if r == 7 and k == 1:
            del c[1]
            c[3] = 1
except RuntimeError:
    c = 0
c

a NaN is found by identity
y = NAN if r == 7 else x
y in [y], [y] == [y], [y].count(y)

a NaN is sorted
sorted([3.0, NAN if r == 7 else x, 1.0])

a NaN is made whole
try:
    c = 0 * int(NAN if r == 7 else x)
except ValueError:
    c = 1
c

NumPy divides by zero
WHOLES[r] // (r - 7)

a StopIteration inside a generator
try:
    c = list(next(iter(h[:1] if r != 7 else [])) for _ in h)
except RuntimeError:
    c = 0
c

a generator's error comes late or never
try:
    c = next(10 // k for k in (1, r - 7))
except ZeroDivisionError:
    c = 0
c

the player's own error is caught
try:
    c = p.bet('come' if r == 7 else 'horn', 4)
except ValueError:
    c = 0
c

a property's AttributeError reaches __getattr__
Anything().broken if r == 7 else 0

a keyword comes twice
try:
    c = both(1, c=2, **{'c': 3}) if r == 7 else 1
except TypeError:
    c = 0
c

a list is no key
try:
    c = UNITS[[1] if r == 7 else 4]
except TypeError:
    c = 0
c

an amount prints too many digits
p.keep(f'horn {(0.1 + 0.2 * (r == 7)) * 40 + 0.0 * n}')

a negative number to a fraction
isinstance((6.5 - r) ** 0.5 if r == 7 else 1, complex)

a special method is None
r in Closed(1, 2) if r == 7 else 0

a bare raise is caught again
try:
    try:
        c = 1 // (r - 7)
    except ZeroDivisionError:
        raise
except ArithmeticError:
    c = 0
c
""")

REFUSED = _parsed(r"""
a list changes in its reversed loop
c = [5, 10, 20, 40]
for k in reversed(c):
    if k > 30:
        c.remove(k)
c

a generator reads the list that it extends
c = []
c.extend(k for k in h if k not in c)
c

a generator reads the set that it updates
c = set()
c.update(k + len(c) for k in h)
c

a generator yields one list again and again
[len(row) for row in reused(3)]

a generator reads what changes later
k = 1
later = (k * j for j in h)
k = n
list(later)

a generator bets
any(p.bet(f'place {k}', 30) for k in BOX)

an iterator is used twice
c = iter(h)
list(zip(c, c))

a lazy slice of a list that changes
c = [1, 2]
later = itertools.islice(c, 5)
c.append(n)
list(later)

the order of a set that depends on play
list({r, 12, 4})

the order of a set shows in its text
str({r, 12})

the order of a set changes a sum of floats
sum({0.1 * r, 1e16, -1e16}) if r in (4, 7) else 0

sets that hold one number in two types
{1, r} & {1.0}

memory with one key in two types
m.clear()
m[True if b else 1] = n
n

sets do not sort
sorted([{r}, {4}, {4, 7}])

identity of large numbers
n + 1000 is n + 1000

identity of methods
p.bet is p.bet

the arguments of Python's own error
try:
    c = UNITS[r]
except KeyError as error:
    c = error.args[0]
c

a library call that changes its argument
import heapq
c = [6]
heapq.heappush(c, r)
c

NumPy writes to an argument
c = np.zeros(1)
np.minimum(r, [5.0], c)
c.tolist()

an array changes in place
c = d = np.array([1, 2])
d += r
c.tolist()

a list plus-equals an array
c = [1, 2]
c += GRID[r][:2]
len(c)

a deque is changed
c = collections.deque([1])
c.append(r)
list(c)

a library's result shares a list
c = [1]
rows = list(itertools.repeat(c, 2))
c.append(n)
rows

a deep copy of shared rows
c = copy.deepcopy([h, h])
c[0].append(1)
c

a cache hands out one list
remembered(n)

a cache takes true for one
cached(1 if b else True)

a defaultdict is filled and counted
DEFAULTS[r] + len(DEFAULTS) * 0

groupby shares its iterator
[len(list(run)) for _, run in itertools.groupby(h)]

__getattribute__
Nosy().k

__new__ makes something else
Single()

an operator changes its operand
c = [r]
PUSH >> c
c

a cache takes a float in a tuple for an int
is_float((r,)) + is_float((4.0,))

a generator reads bets that change
stake = p.stake
for k in (k for k in BOX if not stake('place')):
    p.bet(f'place {k}', 30)
n

a copy of a named tuple is another
c = Pair(r, 1)
copy.copy(c) is c

an unknown argument is not the user's to catch
try:
    c = list(iter(h.pop, 1))
except Exception:
    c = 50
c

a refusal is not the user's to catch
try:
    c = hash(r)
except BaseException:
    c = 50
c

a with block
import contextlib
with contextlib.suppress(KeyError):
    n = UNITS[r]
n

a coroutine
async def inner():
    return 1
inner().close()

a class inside
class Inner:
    k = 1
Inner.k

a huge sum in every call
sum(range(10**7))

a loop with no end
while True:
    pass
n
""")
