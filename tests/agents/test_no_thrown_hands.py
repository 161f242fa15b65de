"""Cards that do worse than another in every redeal. Rules of thumb and networks leave a few, so this bounds them."""

import pytest

import trickgym as tg
from tests.helpers import dealt, play
from trickgym.benchmarks.endgames import throws

pytestmark = pytest.mark.slow
AT_LENGTH = pytest.mark.exhaustive
DUCKS_BAGS = pytest.mark.xfail(strict=True, reason="it gives up overtricks in a single hand, as it would in a match")


@pytest.mark.parametrize(
    ("name", "spec", "hands", "one_in"),
    [
        ("euchre", "heuristic", 3000, 10_000),
        ("sheepshead", "heuristic", 4000, 10_000),
        ("scrunch", "heuristic", 4000, 10_000),
        *(pytest.param(name, "policy", 2000, 10_000, marks=AT_LENGTH) for name in ("euchre", "sheepshead", "scrunch")),
        *(pytest.param(name, "stand-in", 500, 300, marks=AT_LENGTH) for name in ("hearts", "spades")),
        pytest.param("hearts", "policy", 1000, 100, marks=AT_LENGTH),
        pytest.param("spades", "policy", 1000, 300, marks=[AT_LENGTH, DUCKS_BAGS]),
    ],
)
def test_endgames_are_not_thrown(name, spec, hands, one_in):
    found, searched = throws(tg.Game(name), tg.agent(spec, name), hands)
    assert searched > 2000 and len(found) <= searched / one_in, "\n\n".join(map(str, found))


def test_the_search_finds_what_a_careless_player_throws():
    found, searched = throws(tg.Game("euchre"), tg.agent(lambda obs, mask: mask.cumsum(1).argmax(1), "euchre"), 1000)
    assert len(found) > searched / 1000


def test_the_picker_keeps_the_last_trump_for_the_richer_trick():
    hands = "9C KH AC AS KD JC / 7C 7D JD JH QS QC / 8S KC TS 8D JS QH / 7S 8C 9S AH 9D QD / 9H KS TC TH TD AD"
    moves = "pass pick 7C 7H AS 7D 8S 7S KS QC 8D 9D TD KD QS JS QD AD JC JD QH AH TC AC KC 8C 9H 9C"
    table = play(dealt("sheepshead", 4, hands.split("/")), moves)
    assert tg.agent("heuristic", "sheepshead").act(table.view(table.seat)) == "8H"


@pytest.mark.parametrize(("bid", "card"), [("bid1", "KH"), ("bid2", "AS")])
def test_a_trick_is_ruffed_only_if_it_is_wanted(bid, card):
    view = tg.View.of("scrunch", 3, 3, ["AS", "KH"], "2S", ["bid0", "bid0", "bid2", bid, "2D", "3D", "4D"])
    assert tg.agent("heuristic", "scrunch").act(view) == card
