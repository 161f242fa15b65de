"""The compiler is exact, or it refuses."""

import ast
import collections
import importlib
import random
import re
import sys
import textwrap

import pytest

import trickgym as tg
from tests.envs.kit import fuzzing
from tests.envs.kit.programs import PREAMBLE, Writer
from trickgym.envs.kit import comparing
from trickgym.envs.kit.compiler import expressions, forms, operators, sequences, variables
from trickgym.envs.kit.compiler.values import FALSE, NONE, TRUE, Mask, constant, full
from trickgym.envs.tables.game import engine_of

HELPERS = """\
import collections, dataclasses, enum, functools, itertools, math, random, time, typing
import numpy as np
from random import randint
def next_bidder(passed, seat):
    while passed[seat]:
        seat = (seat + 1) % 4
    return seat
def lucky(n):
    return random.randint(0, 100) + n
def twice_lucky(n):
    return 2 * lucky(n)
def imports_chance(n):
    import random
    return random.randrange(9)
CALLED = []
def counting(n):
    CALLED.append(n)
    return len(CALLED)
TOTAL = 0
def adding(n):
    global TOTAL
    TOTAL += n
    return TOTAL
def evens(n):
    yield from range(0, n, 2)
def pushed(items):
    items.append(1)
    return len(items)
@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
def price(call):
    try:
        return int(call[3:])
    except ValueError:
        return 0
def above(limit):
    return lambda n: n > limit
class Level(enum.IntEnum):
    LOW, HIGH = 1, 2
class Bid(typing.NamedTuple):
    tricks: int
    def worth(self):
        return 10 * self.tricks
@dataclasses.dataclass(frozen=True)
class Stakes:
    unit: int = 3
    def times(self, n):
        return self.unit * n
class Clock:
    @property
    def now(self):
        return int(time.time())
STAKES, CLOCK, DICE, TICKETS, ARRAY = Stakes(), Clock(), random.Random(0), itertools.count(), np.array([4, 5, 6, 7])
"""


def method(body):
    lines = body.split("; ") if body.count("return") else [f"return {body}"]
    return HELPERS + "def probe(self, seat):\n" + textwrap.indent("\n".join(lines), "    ")


EXACT = [
    "min(range(4), key=lambda s: (self.tricks[s], s))",
    "max(range(4), key=lambda s: (self.scores[s], -s))",
    "sum(i * s for i, s in enumerate([s for s in range(4) if self.tricks[s]]))",
    "sum(i * self.rank_of(c) for i, c in enumerate(self.hand, start=1))",
    "s = -1; for s in range(self.tricks_played):;     pass; return s",
    "card = self.upcard; for card in self.hand:;     pass; return self.deck.index(card)",
    "len([card.suit for card in self.taken[seat]])",
    "len([self.upcard for card in self.taken[seat]])",
    "won = self.taken[seat] or None; return won is None",
    "won = self.taken[seat] or None; return -1 if won is None else len(won)",
    "isinstance(self.bid[seat], int)",
    "isinstance(self.passed[seat], bool) + 2 * isinstance(self.passed[seat] or 5, bool)",
    "(lambda a, b=2: a - 3 * b)(self.count, b=seat)",
    "(lambda a, b=2: a - 3 * b)(self.count)",
    "b = 9; return (lambda a, b=2: a - 3 * b)(self.count, b=seat)",
    "sacks, bags = divmod(self.scores[seat], 4) if self.doubled else (0, 1); return 100 * sacks + bags",
    "n = 1; f = lambda: n; n = self.count; return f()",
    "n = 1; g = (n * s for s in range(4)); n = self.count; return sum(g)",
    "above(self.scores[0])(self.scores[seat])",
    "-1 if all(self.passed) else next_bidder(self.passed, seat)",
    "-1 if all(self.passed) else next_bidder(tuple(self.passed), seat)",
    "tricks = [self.scores[s] for s in range(4)]; return tricks[seat - 1]",
    "len({card.suit for card in self.hand})",
    "tg.HEARTS in {card.suit for card in self.gone}",
    "self.deck.index(self.trick[0]) + 20 * self.deck.index(self.trick[-1]) if self.trick else -1",
    "sum(place * self.rank_of(card) for place, card in enumerate(self.trick))",
    "len(self.gone - {card for card in self.gone if card.rank == 'A'}) + len(self.gone & set(self.trick))",
    "sum(t * s for t, s in zip(self.tricks, self.scores))",
    "sorted(self.scores)[seat] + sorted(range(4), key=lambda s: self.tricks[s], reverse=True)[1]",
    "sum(self.tricks[seat % 2 :: 2]) + 10 * len(self.scores[:seat])",
    "sacks, bags = divmod(self.scores[seat], 4); return 100 * sacks + bags",
    "max(seat, self.seat, key=lambda s: self.scores[s])",
    "match self.bid[seat], self.doubled:;     case None, _:;         return 7;     case 0 | 1, True:;         return 8;"
    "     case bid, _ if bid > 1:;         return bid; return -1",
    "calls = ['pass', 'pass'] if self.doubled else ['bid2', 'bid1']; return len(calls) + len(calls[0])",
    "suit = 'hearts' if self.doubled else tg.HEARTS; return isinstance(suit, tg.Suit)",
    "len(f'{self.doubled or self.count}') + len(str(max(self.doubled, 0)))",
    "a, b = [s for s in range(4) if s % 2 == seat % 2]; return 10 * a + b",
    "n = 0; for s in range(4):;     for _ in range(s):;         n += 1;     else:;         if n > seat:;"
    "             break; return n",
    "n = 0; for bid in self.bid:;     self.bid[3] = 2;     n += bid or 0; return n",
    "self.bid[self.left_of(seat)] = 0; self.bid[self.left_of(seat)] += 1; return 0",
    "calls = ['pass']; if self.doubled:;     calls += ['bid1']; calls.append('bid2'); return calls.index('bid2')",
    "points = [0] * 4; for s in range(4):;     points[s % 2] += self.scores[s]; return points[seat]",
    "list(self.scores).index(max(self.scores)) + list(self.tricks).count(0)",
    "list(self.passed) == [False] * 4",
    "unused = {0: 1, 1: 2}[self.tricks_played]; return 0",
    "sum([WORTH[card.rank] for card in self.hand - tg.cards('J')])",
    "len(next(iter(self.trick or self.gone), 'none'))",
    "sum(evens(self.count)) + fibonacci(self.count) + price(self.calls[seat % 3])",
    "Level.HIGH * self.scores[seat] + Bid(self.count).worth() + STAKES.times(self.scores[seat])",
    "int(ARRAY[seat]) + int(1.5 * self.count) + math.comb(self.count, 2)",
    "len(''.join(card.rank for card in self.deck[:seat])) + len(dict(zip(self.calls, range(seat))))",
    "print(self.hand, len(self.hand)); return 1",
]


@pytest.mark.parametrize("body", EXACT)
def test_a_method_gives_what_python_gives(body):
    assert fuzzing.compare(method(body), random.Random(0), count=150) >= 50


REFUSED = {
    "lucky(seat)": "may not draw on chance",
    "twice_lucky(1)": "may not draw on chance",
    "randint(0, 3)": "may not draw on chance",
    "DICE.randrange(9)": "may not draw on chance",
    "int(np.random.randint(9))": "may not draw on chance",
    "CLOCK.now": "may not draw on chance",
    "hash(self.phase) % 2": "may not draw on chance",
    "max(range(4), key=lucky)": "may not draw on chance",
    "imports_chance(seat)": "import at the top",
    "next(TICKETS)": "an iterator changes as it is read",
    "counting(seat)": "in place",
    "adding(seat)": "keep what changes in a field",
    "pushed([seat])": "in place",
    "left = [1, 2, 3]; return left.pop()": "in place",
    "a = [1]; b = a; a += [2]; return len(b)": "nothing else holds it",
    "a = [1]; b = max(a, [0]); a += [2]; return len(b)": "nothing else holds it",
    "bonus = BONUS; bonus += [2]; return len(BONUS)": "nothing else holds it",
    "g = (t for t in self.tricks); return sum(g) + sum(g)": "can be used only once",
    "g = iter(self.tricks); n = 0; for card in self.hand:;     n += next(g); return n": "can be used only once",
    "g = evens(5); return sum(g) + sum(g)": "can be used only once",
    "[lambda: s for s in range(4)][0]()": "cannot be an item of a list",
    "len(t for t in self.tricks)": "a generator has no len",
    "next(self.hand)": r"next\(iter",
    "[s for s in {self.rank_of(c) for c in self.hand}][0]": "a set has no order",
    "self.scores[seat] is self.scores[0]": "use ==",
    "print(self.end_hand()); return 0": "words are left out",
    "kept = []; for card in self.hand:;     kept.append(card); return len(kept)": "build it with a comprehension",
}


@pytest.mark.parametrize("body", REFUSED)
def test_what_could_not_be_exact_is_refused_with_its_line_and_a_way_to_write_it(body):
    with pytest.raises(tg.RulesError, match=rf"<probe>, line \d+, in `.*`: .*{REFUSED[body]}"):
        fuzzing.compare(method(body), random.Random(0))


def test_random_methods_give_what_python_gives():
    assert collections.Counter(map(fuzzing.fuzz, range(400)))["agreed"] > 320


def _tuples_never_compare(patch):
    patch(sequences.Sequences, "compared_lists", lambda *_: FALSE)


def _enumerate_counts_what_is_left_out(patch):
    def turns(self, source, frame, changed, body):
        pairs = ((full([constant(at), item]), there) for at, (item, there) in enumerate(self.items(source.items)))
        return all(self.branch(frame, there, lambda pair=pair: body(pair)) for pair, there in pairs)

    patch("trickgym.envs.kit.compiler.statements.Statements._enumerate", turns)


def _a_loops_variable_is_forgotten(patch):
    real = variables.assigned_in
    patch(variables, "assigned_in", lambda nodes: real(n for n in nodes if not isinstance(n, ast.Name)))


def _a_list_from_cards_is_a_set(patch):
    real = expressions.Expressions.listed

    def listed(self, whole):
        is_of_cards = isinstance(getattr(getattr(whole, "source", None), "first", None), Mask)
        return self.listing(self.items(whole), set) if is_of_cards else real(self, whole)

    patch(expressions.Expressions, "listed", listed)


def _none_becomes_no_cards(patch):
    real = forms.Forms.form_of

    def form_of(self, values, on_every_path=True):
        masks = [value for value in values if isinstance(value, Mask)]
        return real(self, [Mask("0") if masks and value is NONE else value for value in values], on_every_path)

    words = forms.Forms.words
    patch(forms.Forms, "form_of", form_of)
    patch(
        forms.Forms,
        "words",
        lambda self, form, v: ["0"] if v is NONE and hasattr(form, "kind") else words(self, form, v),
    )


def _none_is_an_int(patch):
    real = operators.Operators.is_instance
    patch(
        operators.Operators,
        "is_instance",
        lambda self, v, k: TRUE if getattr(v, "optional", 0) and k.entries[0] is int else real(self, v, k),
    )


FAULTS = [
    _tuples_never_compare,
    _enumerate_counts_what_is_left_out,
    _a_loops_variable_is_forgotten,
    _a_list_from_cards_is_a_set,
    _none_becomes_no_cards,
    _none_is_an_int,
]


@pytest.mark.parametrize("put_back", FAULTS)
def test_the_fuzzer_finds_a_fault_that_is_put_back(put_back, monkeypatch):
    fuzzing.states()
    put_back(monkeypatch.setattr)
    with pytest.raises(AssertionError, match=r"gives .*, and compiled"):
        for seed in range(2000):
            fuzzing.fuzz(seed)


GAME = """\
import trickgym as tg
{top}
class Mine(tg.Rules):
    seats, hand_size, deck = 2, 2, tg.deck("KA")
    bonus = 0
    def score(self, seat):
        return {score}
    {more}
"""


def game_of(score, top="", more=""):
    return fuzzing.defined(GAME.format(top=top, score=score, more=more), f"<{hash((score, top, more))}>")


def test_a_game_that_is_compiled_wrongly_is_refused_before_its_first_use(monkeypatch):
    _tuples_never_compare(monkeypatch.setattr)
    rules = game_of("min(range(2), key=lambda s: (self.tricks[s], s))")["Mine"]
    with pytest.raises(tg.RulesError, match=r"differ in points, after the moves \w\w .* fault of trickgym's compiler"):
        tg.Game(rules)


def test_the_check_before_first_use_is_silent_and_is_made_once(monkeypatch, capsys):
    monkeypatch.setattr(sys, "breakpointhook", pytest.fail)
    source = "self.tricks[seat]", "", "def on_play(self, card): print(card); breakpoint()"
    tg.Game(game_of(*source)["Mine"])
    monkeypatch.setattr(comparing, "interpreted", pytest.fail)
    tg.Game(game_of(*source)["Mine"])
    assert capsys.readouterr().out == ""


def test_the_ranking_may_not_draw_on_chance():
    with pytest.raises(tg.RulesError, match=r"Mine.rank_of: rules may not draw on chance"):
        tg.Game(game_of("seat", "import random", "def rank_of(self, card): return random.random()")["Mine"])


def test_a_ranking_that_does_not_end_for_values_that_no_hand_has_is_made():
    more = "def rank_of(self, card):\n        while self.trump is None: pass\n        return card.rank == 'A'"
    assert tg.Game(game_of("seat", more=f"def begin(self): self.trump = tg.CLUBS\n    {more}")["Mine"]).num_seats == 2


CHANGES = {
    "a global": ("POINTS = 1", "POINTS", lambda names: names.update(POINTS=2)),
    "an item of a global": ("POINTS = {0: [1]}", "POINTS[0][0]", lambda names: names["POINTS"][0].insert(0, 2)),
    "a class attribute": ("", "1 + self.bonus", lambda names: setattr(names["Mine"], "bonus", 1)),
    "a helper's global": ("N = 1\ndef points(): return N", "points()", lambda names: names.update(N=2)),
    "an object's attribute": ("class C: n = 1\nc = C()", "c.n", lambda names: setattr(names["c"], "n", 2)),
    "an array": ("import numpy\nA = numpy.ones(1, int)", "int(A[0])", lambda names: names["A"].fill(2)),
}


@pytest.mark.parametrize("what", CHANGES)
def test_a_new_game_has_the_rules_as_they_are_now(what):
    top, points, change = CHANGES[what]
    names = game_of(f"({points}) * self.tricks[seat]", top)
    before = tg.Game(names["Mine"])
    assert engine_of(tg.Game(names["Mine"])).definition is engine_of(before).definition
    change(names)
    after, twice = tg.Game(names["Mine"]), tg.Game(game_of("2 * self.tricks[seat]")["Mine"])
    assert before.replace(episode="hand").replace(episode="match") == before
    assert after != before and engine_of(after).state is engine_of(twice).state


def test_an_old_game_is_never_given_a_changed_classs_rules():
    more = "size: int = tg.option(2); hand_size = property(size_of)"
    names = game_of("self.bonus + seat", "def size_of(self): return self.size", more)
    before = tg.Game(names["Mine"])
    names["Mine"].bonus = 1
    with pytest.raises(tg.RulesError, match="has changed since this game was made"):
        before.replace(size=1)


@pytest.mark.slow
def test_a_helper_that_is_edited_and_reloaded_is_played_as_it_is_now(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (file := tmp_path / "my_scoring.py").write_text("def points(cards):\n    return len(cards)\n")
    names = game_of("my_scoring.points(self.taken[seat])", "import my_scoring")
    before = tg.Game(names["Mine"])
    file.write_text("def points(cards):\n    return 10 * len(cards)\n")
    importlib.reload(sys.modules["my_scoring"])
    assert [tg.simulate(game, hands=1).sum() for game in (before, names["Mine"])] == [4, 40]


@pytest.mark.slow
@pytest.mark.exhaustive
@pytest.mark.parametrize("first", [0, 1000, 2000])
def test_random_methods_give_the_same_as_machine_code(first):
    """numba has types of its own, which the source as Python does not meet."""
    seeds = (seed for seed in range(first, first + 1000) if seed % 3 == 0)
    sources = []
    while len(sources) < 25:
        source = Writer(chance := random.Random(next(seeds))).program()
        try:
            if not re.search(r"self\.\w+(\[.*\])? .?= ", source) and fuzzing.compare(source, chance, 300) == 300:
                sources.append(source.replace("def probe", f"def probe{len(sources)}"))
        except tg.RulesError:
            continue
    total = " + ".join(f"{n + 1} * probe{n}(self, seat)" for n in range(len(sources)))
    game = (
        "from tests.envs.kit.fuzzing import Base\nclass Mine(Base):\n    seen: int = tg.public(range(997))\n"
        "    def on_play(self, card):\n        super().on_play(card)\n        seat = self.seat\n"
        f"        self.seen = (self.seen + {total}) % 997\n"
        "    def score(self, seat):\n        return self.seen * (seat % 2)\n"
    )
    rules = fuzzing.defined("\n".join([PREAMBLE, *sources, game]), f"<machine-{first}>")["Mine"]
    table = tg.Table(rules)
    trial = fuzzing.Trial(definition := engine_of(table.game).definition, definition.blank({}))
    chance = random.Random(0)
    while not table.done:
        trial.begin(table.deal)
        while not trial.is_over:
            trial.play(move := chance.choice(trial.legal_actions()))
            table.play(move)
        trial.settle()
        assert list(table.scores) == trial.t.scores
