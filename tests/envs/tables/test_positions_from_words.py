"""`View.of`, and the advice that rests on it."""

import random

import pytest

import trickgym as tg
from tests.helpers import each_game, random_move
from trickgym.envs.tables.table import record_of

EUCHRE = {"game": "euchre", "seat": 0, "dealer": 3, "hand": ["JH", "9H", "TH", "AS", "TD"], "upcard": "KH"}
CALLED = {"game": tg.Game("sheepshead", partner="called_ace", crack=True), "seat": 0, "dealer": 4}
CALLED |= {"hand": ["QC", "7C", "8C", "AS", "9H", "7D"]}


@pytest.mark.slow
@each_game
def test_a_position_from_what_a_seat_knows_is_its_real_view(game):
    chance, decisions = random.Random(0), 0
    while decisions < 120:
        table = tg.Table(game, chance.getrandbits(32))
        while not table.done and len(table.past_hands) < 2:
            view, deal, seat = table.view(table.seat), table.deal, table.seat
            fields = game.decode(view.observe())
            known = (deal["dealer"], deal["hands"][seat], deal.get("upcard"), view.history, table.scores)
            counts = int(record_of(table)["hands_played"][0]), fields.get("doublers", 0)
            made = tg.View.of(game, seat, *known, fields.get("blind"), *counts)
            assert made == view and (made.key, made.observe().tolist()) == (view.key, view.observe().tolist())
            table.play(random_move(table, chance))
            decisions += 1


def test_views_differ_when_a_seat_can_tell():
    assert tg.View.of(**EUCHRE) != tg.View.of(**EUCHRE | {"upcard": "QH"})
    assert len({tg.View.of(**EUCHRE), tg.View.of(**EUCHRE | {"hand": ["jh", "9♥", "10H", " AS", "T♦"]})}) == 1


@pytest.mark.parametrize(
    ("position", "moves", "cause"),
    [
        (EUCHRE | {"upcard": "JH"}, "", "JH is given twice"),
        (EUCHRE | {"upcard": None}, "", "needs its upcard"),
        (EUCHRE | {"hand": ["JH"]}, "", "give all 5 that were dealt"),
        (EUCHRE | {"blind": ["9C", "9S"]}, "", "has 3 cards, not 2"),
        (EUCHRE | {"doublers": 1}, "", "was given 'doublers'; the facts of euchre are trump"),
        (EUCHRE | {"hands_played": 200}, "", "hands_played must be"),
        (EUCHRE | {"scores": [6, 9, 7, 9]}, "", "partners share"),
        (EUCHRE, "pass", "seat 1's turn"),
        (EUCHRE, "pass " * 8, "the hand is over"),
        (EUCHRE, "pass hearts", "move 2 .* hearts is not allowed now"),
        (EUCHRE, "order 9C", r"puts away or passes is \?\?"),
        (EUCHRE, "order ?? together AD", "seat 0 does not hold AD"),
        (EUCHRE, "order ?? together AS ??", "give it by name"),
        (EUCHRE, "order ?? together AS TD", "seat 1 does not hold TD"),
        (EUCHRE, "order ?? together AS KH", "seat 1 does not hold KH"),
        (EUCHRE, "order ?? together AS 9S 9S", "9S has already been put down, by seat 1"),
        (EUCHRE, "order ?? together AS 9C 9S TS TD KS", "did not follow spades earlier"),
        (
            EUCHRE,
            "order ?? together AS 9C TC QC TD KC AC JC",
            "move 7 .* QC does not follow spades, however the cards lie",
        ),
        (CALLED, "pick", "give it as blind"),
        (CALLED | {"blind": ["9C", "9S"]}, "", "only a seat that has taken it up"),
        (CALLED, "pass pick call_TS", "move 3 .* call an ace that you lack"),
        (CALLED, "pass pick call_AC ?? ?? crack pass 7C 9C AC KC TC QC", "seat 2"),
    ],
)
def test_an_impossible_position_is_refused_with_the_reason(position, moves, cause):
    with pytest.raises(ValueError, match=cause):
        tg.View.of(**position, history=moves.split())


@pytest.mark.slow
def test_advice_lists_the_moves_best_first(trickgym):
    words = "advise euchre --hand JH,jd,A♥,KH,10H --upcard 9H --position 1 --agent expert:worlds=300"
    advice = trickgym(f"{words} --after order,?? --score 6-9 --json").json()
    assert advice["best"] == "alone" and list(advice["values"]) == ["alone", "together"] and not advice["too_close"]
    assert advice["version"] == tg.__version__ and advice["values"]["alone"].keys() == {"value", "error"}
    assert "Too close to call: " in trickgym(f"{words} --after order,??,alone").out
    assert "seat 1's turn" in trickgym(f"{words} --after pass").mistake()
    assert "--score takes 2" in trickgym(f"{words} --score 6").mistake()
    picker = "advise sheepshead --hand QC,QS,JD,AD,7C,9H --blind AC,TH --position 2 --after pass,pick --agent search"
    assert len(trickgym(f"{picker} --score 3,-1,-1,2,-3 --json").json()["values"]) == 8
    assert (
        trickgym("advise scrunch --hand AS --upcard 2S --rule players=2 --agent search --json").json()["best"] == "bid1"
    )
