"""Bridge against OpenSpiel, and its endings against DDS."""

import random

import pyspiel
import pytest

import trickgym as tg
from examples.bridge.bridge import BIDS, STRAINS, Bridge
from tests.helpers import play
from trickgym.envs.tables.table import record_of

pytestmark = pytest.mark.slow
THEIRS = [*(rank + suit for rank in "23456789TJQKA" for suit in "CDHS"), "pass", "double", "redouble", *BIDS]


def a_move(legal, chance):
    """Auctions of every height: mostly a pass, or one of the lowest other calls."""
    if legal[0] != "pass":
        return chance.choice(legal)
    return "pass" if chance.random() < 0.55 else chance.choice(legal[: chance.choice((4, 4, 9, 40))])


@pytest.mark.parametrize("hands", [1000, pytest.param(100_000, marks=pytest.mark.exhaustive)])
def test_turns_legal_moves_and_scores_agree_with_openspiel(hands):
    chance, scores = random.Random(0), set()
    for ours, theirs in ((False, False), (False, True), (True, False), (True, True)):
        game = tg.Game(Bridge, dealer_vulnerable=ours, others_vulnerable=theirs, episode="hand")
        peer = pyspiel.load_game(
            "bridge", {"use_double_dummy_result": False, "dealer_vul": ours, "non_dealer_vul": theirs}
        )
        assert list(game.actions) == THEIRS
        for _ in range(hands // 4):
            table, state = tg.Table(game, chance.getrandbits(48)), peer.new_initial_state()
            deal = table.deal
            for card in range(52):
                state.apply_action(THEIRS.index(deal["hands"][(deal["dealer"] + card) % 4][card // 4]))
            while not table.done:
                legal = table.legal_actions()
                assert (table.seat - deal["dealer"]) % 4 == state.current_player()
                assert legal == [THEIRS[action] for action in state.legal_actions()]
                table.play(move := a_move(legal, chance))
                state.apply_action(THEIRS.index(move))
            assert state.is_terminal() and state.returns() == [table.scores[(deal["dealer"] + p) % 4] for p in range(4)]
            scores.add(abs(table.scores[0]))
    assert len(scores) > 45 and 0 in scores


def test_the_longest_auction_has_319_calls():
    table = play(tg.Table(Bridge), "pass pass pass")
    for bid in BIDS:
        play(table, f"{bid} pass pass double pass pass redouble pass pass")
    assert len(play(table, "pass").history) == 319 and table.legal_actions()[0] in THEIRS[:52]
    assert table.view(0).sample().view(0) == table.view(0)


def test_the_solver_agrees_with_dds_on_endings_of_six_tricks():
    dds, types = pytest.importorskip("endplay.dds"), pytest.importorskip("endplay.types")
    chance, differing = random.Random(0), 0
    for seed in range(200):
        table, strain = tg.Table(tg.Game(Bridge, episode="hand"), seed), chance.choice(STRAINS)
        declarer = table.seat
        play(table, f"bid1_{strain} pass pass pass")
        for _ in range(28):
            table.play(chance.choice(table.legal_actions()))
        t = record_of(table)[0]
        hands = [table.view(seat).hand for seat in range(4)]
        ending = types.Deal(
            "N:"
            + " ".join(".".join("".join(c[0] for c in hand[::-1] if c[1] == suit) for suit in "SHDC") for hand in hands)
        )
        ending.first, ending.trump = types.Player(int(t["turn"][0])), types.Denom.find(strain[0].replace("n", "NT"))
        wanted = {}
        for card, tricks in dds.solve_board(ending):
            is_declaring = table.seat % 2 == declarer % 2
            over = int(t["won"][declarer % 2 :: 2].sum()) + (tricks if is_declaring else 6 - tricks) - 7
            each = 20 if strain in ("clubs", "diamonds") else 30
            points = 50 * over if over < 0 else 50 + each * (over + 1) + 10 * (strain == "no_trumps")
            wanted[card.rank.abbr + card.suit.name[0].upper()] = points if is_declaring else -points
        assert tg.solve(table) == wanted
        differing += len(set(wanted.values())) > 1
    assert differing > 50
