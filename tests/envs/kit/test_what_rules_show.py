"""What the compiler works out about a game, for the sampler and the solver; and what a game may add to its rules."""

import collections
import itertools
import os
import subprocess
import sys

import numpy as np
import pytest

import trickgym as tg
from tests.envs.kit.games import Whist
from tests.helpers import ALL_NAMES, chi_square_z, finish, play
from trickgym.envs.core import rules
from trickgym.envs.jit.compile import Entry
from trickgym.envs.kit import comparing
from trickgym.envs.kit.compiler import outside
from trickgym.envs.kit.trial import Trial
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import record_of


class Follows(tg.Rules):
    seats, hand_size, deck = 3, 3, tg.deck("QKA")

    def score(self, seat):
        return self.tricks[seat]


class MustBeat(Follows):
    def playable(self):
        return self.hand.prefer(self.suit_led).prefer(self.winners)


class HoldsALoneAce(Follows):
    def playable(self):
        aces = self.hand & tg.cards("A")
        return self.hand.prefer(self.suit_led).prefer(~aces) if len(aces) == 1 else self.hand.prefer(self.suit_led)


class EitherOr(Follows):
    def playable(self):
        return self.hand.prefer(self.suit_led) & tg.cards("A") or self.hand


class FollowsLate(Follows):
    def playable(self):
        return self.hand.prefer(self.suit_led) if len(self.hand) < 3 else self.hand


class Marries(Follows):
    married: bool = tg.public()

    def on_play(self, card):
        self.married |= self.announce(card == "KH" and "QH" in self.hand)


class AceLeads(Follows):
    def begin(self):
        self.lead(self.reveal("AS") or 0)


class DiscardsAloud(Follows):
    red: bool = tg.public()

    def begin(self):
        self.take_kitty(self.seat)

    def on_discard(self, card):
        self.put_away(card)
        self.red = self.announce(card in tg.HEARTS)
        if len(self.hand) == self.hand_size:
            self.lead(self.seat)


def about(game, **options):
    return engine_of(tg.Game(game, **options)).definition.made.translation.about


def test_a_game_is_plain_only_if_its_moves_show_no_more_than_cards_that_a_hand_lacks():
    assert all(about(game).is_plain for game in (Follows, MustBeat, "euchre", "sheepshead", "scrunch", "spades"))
    assert not any(
        about(game).is_plain for game in (HoldsALoneAce, EitherOr, FollowsLate, Marries, AceLeads, DiscardsAloud)
    )
    assert not about("hearts").is_plain and not about("sheepshead", partner="called_ace").is_plain


def hidden_hands(table):
    return tuple(record_of(table)["hands"][0].tolist())


def every_fitting_layout(view, deal):
    """By trying every deal of the cards that seat 0 was not dealt."""
    others = [card for card in view.game.actions[:12] if card not in deal["hands"][0]]
    for first in itertools.combinations(others, 3):
        for second in itertools.combinations([card for card in others if card not in first], 3):
            table = tg.Table(view.game, deal=deal | {"hands": [deal["hands"][0], first, second]})
            for move in view.history:
                if move not in table.legal_actions():
                    break
                table.play(move)
            else:
                if table.view(0) == view:
                    yield hidden_hands(table)


class Tells(Follows):
    """Each seat says how many hearts, spades and aces it was dealt."""

    hearts: tg.BySeat[int] = tg.public(range(4))
    spades: tg.BySeat[int] = tg.public(range(4))
    aces: tg.BySeat[int] = tg.public(range(4))

    def begin(self):
        for seat in range(3):
            self.hearts[seat] = self.announce(len(self.hands[seat] & tg.HEARTS))
            self.spades[seat] = self.announce(len(self.hands[seat] & tg.SPADES))
            self.aces[seat] = self.announce(len(self.hands[seat] & tg.cards("A")))


@pytest.mark.slow
@pytest.mark.parametrize("game", [MustBeat, Tells, pytest.param(FollowsLate, marks=pytest.mark.exhaustive)])
def test_samples_are_uniform_over_the_deals_that_fit(game):
    statistic = freedom = 0
    for seed, moves in itertools.product(range(4), (0, 2, 4)):
        table = tg.Table(game, seed)
        for _ in range(moves):
            table.play(table.legal_actions()[-1])
        fitting = set(every_fitting_layout(view := table.view(0), table.deal))
        worlds = view._worlds(30 * len(fitting), seed)[0]
        counts = collections.Counter(map(tuple, worlds["hands"].tolist()))
        assert counts.keys() == fitting
        statistic += sum((count - 30) ** 2 / 30 for count in counts.values())
        freedom += len(fitting) - 1
    assert freedom > 20 and abs(chi_square_z(statistic, freedom)) < 4


class Describes(tg.Rules):
    """Each seat in turn announces its points and three suit lengths."""

    seats, hand_size, deck = 4, 13, tg.deck("23456789TJQKA")
    card_points = {tg.cards("A"): 4, tg.cards("K"): 3, tg.cards("Q"): 2, tg.cards("J"): 1}  # noqa: RUF012
    calls = ("say",)
    strength: tg.BySeat[int] = tg.public(range(41))
    clubs: tg.BySeat[int] = tg.public(range(14))
    hearts: tg.BySeat[int] = tg.public(range(14))
    spades: tg.BySeat[int] = tg.public(range(14))

    def on_say(self, call):
        self.strength[self.seat] = self.announce(self.points_in(self.hand))
        self.clubs[self.seat] = self.announce(len(self.hand & tg.CLUBS))
        self.hearts[self.seat] = self.announce(len(self.hand & tg.HEARTS))
        self.spades[self.seat] = self.announce(len(self.hand & tg.SPADES))
        if self.seat == self.dealer:
            self.lead(self.left_of(self.seat))
        else:
            self.ask(self.left_of(self.seat), "say")

    def score(self, seat):
        return self.tricks[seat]


@pytest.mark.slow
def test_every_view_is_sampled_when_each_seat_announces_its_points_and_lengths():
    for seed in range(100):
        table = play(tg.Table(Describes, seed), ["say"] * 4)
        for _ in range(seed % 20):
            table.play(table.legal_actions()[0])
        view = table.view(seed % 4)
        assert view.sample(seed).view(view.seat) == view


@pytest.mark.slow
def test_a_position_with_so_much_announced_is_refused_at_once():
    deal = tg.Table(Describes).deal
    with pytest.raises(ValueError, match="too much was announced"):
        tg.View.of(Describes, 0, 3, deal["hands"][0], history=["say"] * 4)


@Entry
def _kind_of(tables: np.ndarray, card: int):
    return rules.kind_of(tables[0], card)


@pytest.mark.slow
def test_cards_that_the_rules_single_out_are_like_no_other():
    table = tg.Table("hearts")
    kind = {
        card: _kind_of[engine_of(table.game).state](record_of(table), n) for n, card in enumerate(table.game.actions)
    }
    assert kind["3D"] == kind["TD"] == kind["QD"] == kind["KS"] != kind["3H"] == kind["AH"]
    assert all(list(kind.values()).count(kind[card]) == 1 for card in ("2C", "JD", "QS"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "options"), [*((name, {}) for name in ALL_NAMES[:3]), ("sheepshead", {"partner": "called_ace"})]
)
def test_the_games_that_are_compiled_without_checks_make_no_mistakes_and_agree_with_their_classes(name, options):
    definition = engine_of(game := tg.Game(name, **options)).definition
    tg.check_game(game, hands=20)
    start = Trial(definition, definition.blank(game.options))
    comparing.compare_once(definition.made, start, outside.reach_of_class(game.rules))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seats", "size", "shares"), [(3, 10, {2}), pytest.param(4, 7, {1, 3}, marks=pytest.mark.exhaustive)]
)
def test_sheepshead_for_fewer_needs_only_its_seats_and_hands(seats, size, shares):
    fewer = type("Fewer", (tg.Game("sheepshead").rules,), {"seats": seats, "hand_size": size})
    points = tg.simulate(fewer, "random", 2000)
    stakes = np.abs(points[points.any(axis=1)])
    assert not points.sum(axis=1).any() and set(stakes.max(axis=1) / stakes.min(axis=1)) == shares


@pytest.mark.slow
def test_a_patched_class_leaves_no_translation_for_other_programs(tmp_path):
    def edition(patch):
        program = f"import trickgym as tg; from trickgym.envs.games.euchre import rules; {patch}; "
        program += "print(tg.Game('euchre')._engine.state.edition)"
        return subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        )

    usual = engine_of(tg.Game("euchre")).state.edition.encode()
    for patch in ("rules.TRICKS_TO_MAKE = 4", "rules.Euchre.most_calls = 12"):
        assert edition(patch).strip() != usual == edition("pass").strip()


class InOurWords(tg.Wording):
    def headline(self):
        return [f"{self.game.trump} are trumps"]

    def roles(self, seat):
        return ["past the book"] if self.game.team_tricks(seat) > 6 else []


class WordedWhist(Whist):
    wording = InOurWords


def test_a_games_own_wording_is_used_but_is_no_part_of_a_views_key():
    class Variant(WordedWhist):
        pass

    ours, plain = (tg.Table(tg.Game(game, episode="hand"), 1) for game in (WordedWhist, Variant))
    assert " are trumps" in ours.view(0).prompt() and "are trumps" not in str(plain)
    assert ours.view(0).key == plain.view(0).key
    assert str(finish(ours)).count("past the book") == 2


def test_wording_must_be_a_subclass_and_cannot_change_the_table():
    class Meddles(tg.Wording):
        def headline(self):
            self.game.trump = None
            return []

    table = tg.Table(type("Meddled", (Whist,), {"wording": Meddles}))
    before = table.view(0)
    assert str(table) and table.view(0) == before
    with pytest.raises(tg.RulesError, match=r"must be a subclass of tg\.Wording"):
        tg.Game(type("Wrong", (Whist,), {"wording": "plain"}))
