import random

import numpy as np
import pytest

import trickgym as tg
from examples.five_hundred.five_hundred import FiveHundred
from tests.envs.kit.games import CalledAce
from tests.helpers import dealt, finish, play, random_move
from trickgym.envs.tables.table import record_of

pytestmark = pytest.mark.slow

OPTIONS = {
    "euchre": [{}, {"defend_alone": True}, {"forced_alone": False, "loner_lead": "left_of_loner"}],
    "sheepshead": [
        {"all_pass": "dealer_picks"},
        {"all_pass": "dealer_picks", "go_alone": True, "double_on_bump": True, "picker_safe_at": 31},
    ],
}


class NoticesCards(tg.Rules):
    """Winning a trick with a nine, and leading the ten of spades to lose one, are fined."""

    seats, hand_size, deck = 2, 6, tg.deck("89TJ", "CHS")
    fines: tg.BySeat[int] = tg.public(range(7))

    def on_play(self, card):
        if card.rank == "9" and self.winner == self.seat and len(self.trick) == 2:
            self.fines[self.seat] += 1

    def on_trick(self, winner):
        self.fines[self.leader] += self.trick[0] == "TS" and winner != self.leader

    def score(self, seat):
        return 2 * self.tricks[seat] - 3 * self.fines[seat]


OTHERS = {
    NoticesCards: [{}],
    "spades": [{}, {"spade_leads": "never", "nil_tricks_help": False}],
    "scrunch": [{"players": 2, "schedule": (7,)}],
    FiveHundred: [{}],
    CalledAce: [{}],
}


def margin(table, seat):
    return table.scores[seat] - (table.scores[seat - 1] if table.game.name == "euchre" else 0)


def minimax(worlds):
    """For each table, what each legal action pays every seat under best play: (rows, actions, margins, best).

    It tries every move at every table at once. There is no pruning, and there are no sides.
    """
    step = worlds.current()
    rows, actions = np.nonzero(step.mask)
    best = np.zeros(step.rewards.shape)
    if not len(rows):
        return rows, actions, best[:0], best
    after = worlds[rows]
    margins = after.step(actions).rewards
    margins = margins + minimax(after)[3]
    order = np.lexsort((margins[np.arange(len(rows)), step.seat[rows]], rows))
    last = order[np.append(np.diff(rows) != 0, True)]
    best[rows[last]] = margins[last]
    return rows, actions, margins, best


def position(name, seed, cards_left, tricks_left=6):
    chance = random.Random(seed)
    while True:
        table = tg.Table(
            tg.Game(name, episode="hand", **chance.choice(OPTIONS.get(name) or OTHERS[name])), chance.getrandbits(32)
        )
        while not table.done:
            t = record_of(table)[0]
            if (
                t["to_play"]
                and t["hand_size"] - t["tricks"] <= tricks_left
                and t["active"] * t["hand_size"] - int(t["gone"]).bit_count() <= cards_left
            ):
                return table
            table.play(random_move(table, chance))


@pytest.mark.parametrize(("name", "most_cards"), [("euchre", 12), ("sheepshead", 15)])
def test_solver_equals_plain_minimax_on_random_endings(name, most_cards):
    choices_that_matter = 0
    for seed in range(1000):
        table = position(name, seed, most_cards - seed % 7, tricks_left=3)
        values, (_, actions, margins, _) = tg.solve(table), minimax(tg.Batch.of([table], restart=False))
        assert values == {table.game.actions[a]: m[table.seat] for a, m in zip(actions, margins, strict=True)}, str(
            table
        )
        choices_that_matter += len(set(values.values())) > 1
    assert choices_that_matter > 50


@pytest.mark.parametrize("name", [*OTHERS, "called_ace"])
def test_solver_equals_plain_minimax_by_any_games_own_score(name, monkeypatch):
    if name == "called_ace":
        monkeypatch.setitem(OPTIONS, name := "sheepshead", [{"all_pass": "dealer_picks", "partner": "called_ace"}])
    choices_that_matter = 0
    for seed in range(200):
        table = position(name, seed, 15 - seed % 5, tricks_left=5 if name == "scrunch" else 4)
        values, (_, actions, margins, _) = tg.solve(table), minimax(tg.Batch.of([table], restart=False))
        assert values == {table.game.actions[a]: m[table.seat] for a, m in zip(actions, margins, strict=True)}
        choices_that_matter += len(set(values.values())) > 1
    assert choices_that_matter > 3


def test_spades_can_be_solved_from_its_last_seven_tricks():
    table = position("spades", 0, 28, tricks_left=7)
    seat, promised = table.seat, max(tg.solve(table).values())
    while not table.done:
        values = tg.solve(table)
        table.play(max(values, key=values.get))
    assert table.scores[seat] - table.scores[seat - 1] == promised


@pytest.mark.parametrize("name", OPTIONS)
def test_best_play_from_the_first_lead_earns_the_solved_value(name):
    for seed in range(30):
        table = position(name, seed, 30)
        leader, promised = table.seat, max(tg.solve(table).values())
        while not table.done:
            values = tg.solve(table)
            table.play(max(values, key=values.get))
        assert margin(table, leader) == promised


def test_a_known_hand():
    table = play(
        dealt("euchre", 3, ["JH JD AH KH 9C", "AC TC JC QC KC", "9S TS JS QS KS", "QD AS AD KD TD"], "9H"),
        "order 9H alone",
    )
    assert tg.solve(table) == {"9C": 1, "JD": 1, "JH": 1, "KH": 1, "AH": 1}


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (lambda: tg.Table("scrunch"), "scrunch has no two sides"),
        (lambda: play(tg.Table("sheepshead"), ["pass"] * 5), "this hand has no two sides"),
        (lambda: tg.Table("hearts"), "hearts has no two sides"),
        (lambda: play(tg.Table("spades"), ["bid3"] * 4), "13 tricks are left, and with 4 players .* the last 8"),
        (lambda: play(tg.Table("sheepshead"), "pick"), "play has not begun"),
        (lambda: finish(tg.Table("euchre")), "the game is over"),
        (lambda: tg.Table("euchre").view(0), "takes a Table"),
    ],
)
def test_refusals_say_why(table, reason):
    with pytest.raises(ValueError, match=reason):
        tg.solve(table())
