"""Compares methods with what the compiler makes of them, before that goes to numba.

`python -m tests.envs.kit.fuzzing COUNT [FIRST_SEED]` runs random ones until so many have compiled and agreed.
"""

import collections
import functools
import linecache
import random
import sys
import warnings

import trickgym as tg
from tests.envs.kit.programs import PREAMBLE, Writer
from trickgym.envs.kit import comparing, translating
from trickgym.envs.kit.compiler.translator import Translator
from trickgym.envs.kit.origin import origins_of
from trickgym.envs.kit.trial import Trial
from trickgym.envs.kit.versions import definition_for

LIMITS = ("a number is too large", "this loop does not end", "a loop may take")  # the manual states them


class Base(tg.Rules):
    seats, teams, hand_size = 4, 2, 3
    deck = tg.deck("TKA") + tg.deck("J", "HS")
    calls = ("pass", "bid1", "bid2")
    card_points = {tg.cards("A"): 11, tg.HEARTS: 1}  # noqa: RUF012

    level: int = tg.option(2, values=range(-1, 4))
    style: str = tg.option("bold", values=["bold", "shy"])
    bid: tg.BySeat[int] = tg.public(range(4), start=None)
    passed: tg.BySeat[bool] = tg.public()
    bidder: tg.Seat = tg.public()
    count: int = tg.public(range(10))
    doubled: bool = tg.public()
    marked: tg.Cards = tg.public()

    def begin(self):
        self.trump = self.turn_up().suit if self.dealer else None

    def on_bid(self, call):
        if call == "pass":
            self.passed[self.seat] = True
        else:
            self.bid[self.seat] = (self.calls.index(call) + self.seat) % 4
            self.bidder = self.seat
            self.doubled = not self.doubled
        if self.seat == self.dealer:
            self.lead(self.left_of(self.dealer))
        else:
            self.ask(self.left_of(self.seat), "bid")

    def on_play(self, card):
        self.count = (self.count + self.rank_of(card)) % 10
        self.marked |= card if card.rank == "K" else None

    def score(self, seat):
        return 7 * self.team_tricks(seat) - 9


@functools.cache
def states():
    """From every part of some hands."""
    definition, chance, found = definition_for(Base, "base"), random.Random(0), []
    for level in (2, -1, 0, 3, 1):
        trial = Trial(definition, definition.blank({"level": level, "style": "shy" if level % 2 else "bold"}))
        for _ in range(4):
            trial.begin(trial.random_deal(chance))
            while not trial.is_over:
                trial.play(chance.choice(trial.legal_actions()))
                found.append(trial.copy())
            trial.settle()
    return found


def defined(source, name="<probe>"):
    """What some source defines, as in a notebook's cell."""
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    with warnings.catch_warnings(action="ignore"):
        exec(compile(source, name, "exec"), names := {"__name__": "cell"})
    return names


def _outcome(run, trial):
    try:
        return run(), comparing.fields_of(trial)
    except Exception as error:
        return error


def compare(source, chance, count=12):
    """Raises RulesError if `probe` is refused, and AssertionError if it is compiled wrongly.

    Returns in how many states it gave a result.
    """
    probe = defined(f"{PREAMBLE}{source}\ndef number(self, seat):\n    return probe(self, seat) + 0\n")["number"]
    translator = Translator(states()[0].shape, checks=True)
    try:
        written = translating.source_of(translator, probe)
    finally:
        origins_of(Base)[0].texts.pop("<probe>", None)
    kernel = comparing.interpreted(written, translating.names_for(translator))
    results = 0
    for state in chance.sample(states(), count):
        seat, ours, theirs = chance.randrange(4), state.copy(), state.copy()
        compiled = _outcome(functools.partial(kernel, theirs.t, seat), theirs)
        if isinstance(compiled, tg.RulesError) and any(limit in str(compiled) for limit in LIMITS):
            continue
        python = _outcome(functools.partial(probe, ours.rules, seat), ours)
        if not (isinstance(python, Exception) and isinstance(compiled, tg.RulesError)):
            shown = [each if isinstance(each, Exception) else each[0] for each in (python, compiled)]
            assert python == compiled, f"{source}\ngives {shown[0]!r}, and compiled {shown[1]!r}, for seat {seat}"
            results += 1
    return results


def fuzz(seed):
    chance = random.Random(seed)
    source = Writer(chance).program()
    try:
        return "agreed" if compare(source, chance) else "raised"
    except tg.RulesError:
        return "refused"
    except Exception as error:
        error.add_note(f"seed {seed}:\n{source}")
        raise


if __name__ == "__main__":
    tally, seed = collections.Counter(), int(sys.argv[2]) if len(sys.argv) > 2 else 0
    while tally["agreed"] < int(sys.argv[1]):
        tally[fuzz(seed)] += 1
        seed += 1
    print(dict(tally))
