"""Mistakes in a user's rules: those that are refused at once, those that `check_game` finds, and those met in play."""

import itertools
import linecache
import re
import textwrap

import numpy as np
import pytest

import trickgym as tg

START = """\
import random
import trickgym as tg

class Base(tg.Rules):
    seats, hand_size = 3, 3
    deck = tg.deck("QKA")
    calls = ["pass", "bid"]
    bids: int = tg.public(range(4))
    bidder: tg.Seat = tg.public()

    def on_bid(self, call):
        self.bids += call == "bid"
        if self.seat == self.dealer:
            self.lead(self.dealer)
        else:
            self.ask(self.left_of(self.seat), "bid")

    def score(self, seat):
        return self.tricks[seat]

class Mine(Base):
"""
FIRST_LINE = START.count("\n") + 1
cells = itertools.count()


def in_a_cell(body):
    """As a notebook defines a class: its source is known only to `linecache`."""
    source, name = START + textwrap.indent(body.replace("; ", "\n    "), "    ") + "\n", f"<cell-{next(cells)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), names := {"__name__": "cell"})
    return names["Mine"]


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("return self.tricks[seat] / 2", "use // to divide"),
        ("return self.trick_count", "declare it with tg.public"),
        ("return random.randrange(3)", "may not draw on chance"),
        ("self.bids = 0", "score only answers a question"),
        ("[].append(seat)", "cannot be changed in place"),
        ("return self.score(seat)", "write it as a loop"),
        ("return sorted(self.hand)", "use min or max, with key=self.rank_of"),
        ("return len(str(self.hand))", "for those there are len, sum"),
        ("return self.hand[0]", "use min or max with a key"),
        ("return self.phase == 'bidding'", "it is one of over, play, bid"),
        ("return 'QZ' in self.hand", "'QZ' is not a card"),
        ("return self.suit_led == tg.HEARTS", "cards & HEARTS"),
        ("return unknown", "unknown is not defined"),
        ("import math", "import at the top"),
    ],
)
def test_what_cannot_be_compiled_is_refused_with_its_line_and_a_way_to_write_it(statement, advice):
    with pytest.raises(tg.RulesError, match=rf"<cell-\d+>, line {FIRST_LINE + 1}, in `.*`: .*{re.escape(advice)}"):
        tg.Game(in_a_cell(f"def score(self, seat):; {statement}"))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("seats = 8", "from 2 to 7"),
        ("hand_size = 21", "from 1 to 20"),
        ("hand_size = 5", "12 cards, and trickgym takes 15 to 64"),
        ("deck = tg.deck('QKA') * 3", "twice"),
        ("calls = [f'bid{n}' for n in range(64)]", "64 calls"),
        ("calls = ['Pass']", "lower-case words"),
        ("teams = 2", "cannot seat 3 in 2 teams"),
        ("tricks: int = tg.public(range(3))", "every game has self.tricks"),
        ("level: int = tg.public()", "give its values"),
        ("secret: bool = tg.private()", "tg.BySeat"),
        ("way: str = tg.option('up')", "needs its values"),
        ("def may_bet(self):; return []", "has no on_bet"),
        ("def on_bet(self, amount):; pass", r"\(self, call\) or \(self, card\)"),
        ("def begin(self):; self.ask(0, 'bet')", "there is no question 'bet'"),
        ("def begin(self):; self.seat = 0", "cannot be assigned"),
        ("def rank_of(self, card):; return len(self.hand)", "cannot read self."),
    ],
)
def test_a_game_past_the_limits_or_badly_declared_is_refused_by_name(body, cause):
    with pytest.raises(ValueError, match=cause):
        tg.Game(in_a_cell(body))


def test_a_result_of_the_wrong_kind_names_its_method():
    with pytest.raises(tg.RulesError, match=rf"line {FIRST_LINE}, in what `score` returns"):
        tg.Game(in_a_cell("def score(self, seat):; return list(self.scores)"))


def test_a_class_with_no_source_says_where_to_put_it():
    exec(START + "    pass", names := {"__name__": "typed"})
    with pytest.raises(tg.RulesError, match="define the game in a file, or in a notebook"):
        tg.Game(names["Mine"])


PLANTED = {
    "endless auction": ("def on_bid(self, call):; self.ask(self.left_of(self.seat), 'bid')", "the hand does not end"),
    "leak by a field": (
        "def begin(self):; self.bidder = self.holder('AS')",
        "can learn of hidden cards from self.bidder",
    ),
    "leak by the turn": (
        "def begin(self):; self.ask(self.holder('AS') or 0, 'bid')",
        "can learn of hidden cards from who is to act",
    ),
    "leak by the legal moves": (
        "def playable(self):; return self.hand.prefer(tg.SPADES if 'AS' in self.kitty else tg.CLUBS)",
        "can learn of hidden cards from its legal moves",
    ),
    "no card to play": ("def playable(self):; return self.hand & self.suit_led", "playable leaves no legal move"),
    "no call to make": ("def may_bid(self):; return self.calls[self.bids :]", "may_bid leaves no legal move"),
    "another's card": ("def playable(self):; return self.hand | 'AS'", "a card that the seat does not hold"),
    "out of range": ("def on_play(self, card):; self.bids += 1", "self.bids is out of its range"),
    "no such seat": ("def begin(self):; self.ask(self.dealer + 1, 'bid')", "there is no such seat"),
    "nobody bid": (
        "def on_play(self, card):; self.bidder = self.seat if self.bids else None\n"
        "def score(self, seat):; return self.tricks[self.bidder]",
        r"self.tricks\[None\]",
    ),
    "kitty kept": ("def begin(self):; self.take_kitty(self.dealer)", "hands of the wrong size"),
    "a card left in the air": (
        "def on_drop(self, card):; pass\ndef begin(self):; self.ask(0, 'drop')",
        "must give its",
    ),
    "a missing key": ("def score(self, seat):; return {0: 1, 1: 5, 3: 9}[self.tricks[seat]]", "KeyError: 2"),
    "not zero sum": ("zero_sum = True", "do not sum to zero"),
    "a second lead": ("def on_trick(self, winner):; self.lead(self.dealer)", "lead is for the first trick"),
}


@pytest.mark.parametrize("mistake", PLANTED)
def test_check_game_finds_a_planted_mistake_and_shows_a_hand(mistake):
    body, cause = PLANTED[mistake]
    with pytest.raises(tg.RulesError, match=rf"(?s){cause}.*\n  dealer \d.*\n  hands .* / .* / .*\n  moves "):
        tg.check_game(in_a_cell(body), hands=40)


def test_the_shortest_hand_is_shown_and_the_traceback_reaches_the_users_line(capsys):
    rules = in_a_cell("def on_play(self, card):; print('played', card); assert card != 'AS'")
    with pytest.raises(tg.RulesError, match=r"moves (\w+ ){3}AS$") as raised:
        tg.check_game(rules)
    cause = raised.value.__cause__.__traceback__
    while cause.tb_next:
        cause = cause.tb_next
    assert cause.tb_lineno == FIRST_LINE + 2 and "played AS" in capsys.readouterr().out


class Faulty(tg.Rules):
    seats, hand_size = 2, 2
    deck = tg.deck("KA")
    fault: str = tg.option("none", values=["none", "range", "seat", "loop", "zero", "stuck", "huge"])
    count: int = tg.public(range(5))

    def playable(self):
        return self.hand - self.hand if self.fault == "stuck" and self.gone else self.hand

    def on_play(self, card):
        self.count += 3 if self.fault == "range" else 1
        number = self.tricks[self.count * (self.fault == "seat")] + 2 // (self.count - 2 if self.fault == "zero" else 1)
        while self.fault == "loop" or (self.fault == "huge" and number):
            number *= 1 if self.fault == "loop" else 7

    def score(self, seat):
        return self.tricks[seat]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("range", r"test_mistakes.py, line \d+, in `self.count \+= .*`: self.count is out of its range"),
        ("seat", "indexed by a seat"),
        ("loop", "this loop does not end"),
        ("zero", "division by zero"),
        ("stuck", "playable leaves no legal move"),
        ("huge", "a number is too large"),
    ],
)
def test_a_mistake_in_compiled_play_raises_and_does_no_harm(fault, cause):
    with pytest.raises(tg.RulesError, match=cause):
        tg.simulate(tg.Game(Faulty, fault=fault), hands=5000, threads=2)
    batch = tg.Batch(tg.Game(Faulty, fault=fault), 8)
    step = batch.reset()
    with pytest.raises(tg.RulesError, match=cause):
        for _ in range(4):
            step = batch.step(step.mask.argmax(axis=1))
    with pytest.raises(ValueError, match="call reset"):
        batch.step(step.mask.argmax(axis=1))
    assert batch.reset().mask.any(axis=1).all()
    assert np.all(tg.simulate(Faulty, hands=10).sum(axis=1) == 2)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_mistake_inside_a_compiled_agent_raises_too():
    table = tg.Table(tg.Game(Faulty, fault="range"))
    with pytest.raises(tg.RulesError, match="out of its range"):
        tg.agent("heuristic", table.game).act(table.view(table.seat))
