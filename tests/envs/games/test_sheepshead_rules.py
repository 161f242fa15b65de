import itertools

import pytest

import trickgym as tg
from tests.helpers import FIXTURES, dealt, play

# Seat 4 deals, and seat 1 holds the jack of diamonds. The blind is AH and TH.
HANDS = ["QC QS QH QD JC JS", "JD AD TD AC TC KC", "JH KD 9D 9C 8C 7C", "8D 7D AS TS KS 9S", "8S 7S KH 9H 8H 7H"]
TRUMPS = ["QC", "QS", "QH", "QD", "JC", "JS", "JH", "JD", "AD", "TD", "KD", "9D", "8D", "7D"]
POINTS = {"A": 11, "T": 10, "K": 4, "Q": 3, "J": 2}


def table(hands=HANDS, **options):
    return dealt("sheepshead", 4, hands, **options)


def finish(t):
    hands = len(t.past_hands)
    while len(t.past_hands) == hands:
        t.play(t.legal_actions()[-1])
    return t.past_hands[-1].points


def test_six_cards_each_and_two_in_the_blind():
    t = tg.Table("sheepshead", seed=2)
    assert [len(hand) for hand in t.deal["hands"]] == [6] * 5 and "upcard" not in t.deal
    assert len(play(t, "pick").legal_actions()) == 8


def test_picking_goes_from_the_dealers_left():
    t = table()
    for seat in range(5):
        assert (t.seat, t.legal_actions()) == (seat, ["pass", "pick"])
        t.play("pass")


def test_picker_buries_any_two_of_eight_and_the_dealers_left_leads():
    t = play(table(), "pass pass pick")
    assert t.seat == 2 and set(t.legal_actions()) == {*HANDS[2].split(), "AH", "TH"}
    assert play(t, "JH").seat == 2 and len(t.legal_actions()) == 7
    assert play(t, "AH").seat == 0 and set(t.legal_actions()) == set(HANDS[0].split())


def test_queens_jacks_and_diamonds_follow_trump():
    t = play(table(), "pick AH TH QC")
    assert set(t.legal_actions()) == {"JD", "AD", "TD"}
    with pytest.raises(tg.IllegalAction, match="AC does not follow trump"):
        t.play("AC")


def test_queen_of_clubs_is_not_a_club():
    hands = ["AC AS AH TC TS TH", "QC JC 7C 7D 8D 9D", "QS QH QD JS JH JD", "AD TD KD KC KS KH", "9C 9S 9H 8C 8S 8H"]
    assert play(table(hands), "pass pass pass pass pass AC").legal_actions() == ["7C"]


def _winner(lead, second):
    """Who takes a first trick to which the other three seats cannot follow or trump."""
    deck = [name for name in tg.Game("sheepshead").actions[:32] if name not in (lead, second)]
    if lead in TRUMPS:
        idle = [card for card in deck if card not in TRUMPS]
        rest = [card for card in deck if card in TRUMPS]
    else:  # the others hold trumps too, but throw a heart or a spade
        fail = [card for card in deck if card not in TRUMPS and card[1] != "C"]
        trumps = [card for card in deck if card in TRUMPS]
        idle = [card for seat in range(3) for card in fail[4 * seat : 4 * seat + 4] + trumps[2 * seat : 2 * seat + 2]]
        clubs = [card for card in deck if card not in idle and card not in TRUMPS]
        rest = clubs + trumps[6:]
    hands = [[lead, *rest[:5]], [second, *rest[5:10]], idle[:6], idle[6:12], idle[12:18]]
    t = tg.Table("sheepshead", deal={"dealer": 4, "hands": hands})
    return play(t, ["pass"] * 5 + [lead, second, idle[0], idle[6], idle[12]]).seat


@pytest.mark.parametrize("order", [TRUMPS, ["AC", "TC", "KC", "9C", "8C", "7C"]])
def test_ranks(order):
    for high, low in itertools.pairwise(order):
        assert (_winner(low, high), _winner(high, low)) == (1, 0), (high, low)


def test_lowest_trump_beats_a_fail_ace():
    assert _winner("AC", "7D") == 1


def test_all_six_tricks_pay_triple_to_picker_and_partner():
    assert finish(play(table(), "pick AH TH")) == [6, 3, -3, -3, -3]


def test_no_trick_loses_triple_whatever_was_buried():
    hands = [*HANDS[:1], "JH AD TD AC TC KC", "JD KD 9D 9C 8C 7C", *HANDS[3:]]
    assert finish(play(table(hands), "pass pass pass pass pick AH TH")) == [3, 3, -3, 3, -6]


@pytest.mark.parametrize("bury", ["AH TH", "JD AH"])
def test_picker_who_holds_or_buries_the_jack_has_no_partner(bury):
    assert finish(play(table(), f"pass pick {bury}")) == [3, -12, 3, 3, 3]


def test_going_alone_makes_the_jack_an_opponent():
    t = play(table(go_alone=True), "pick AH TH")
    assert (t.seat, t.legal_actions()) == (0, ["alone", "together"])
    assert finish(play(t.copy(), "alone")) == [12, -3, -3, -3, -3]
    assert finish(play(t, "together")) == [6, 3, -3, -3, -3]


def test_every_picker_is_asked_even_one_with_the_jack():
    assert play(table(go_alone=True), "pass pick AH TH").legal_actions() == ["alone", "together"]


def test_nobody_is_told_the_partner_until_the_jack_is_played():
    t = play(table(), "pick AH TH QC")
    partner = lambda seat: t.game.decode(t.observe(seat))["partner"]  # noqa: E731
    assert [any(partner(seat)) for seat in range(5)] == [False, True, False, False, False]
    t.play("JD")
    assert all(partner(seat)[(1 - seat) % 5] for seat in range(5))


def test_dealer_picks_by_option():
    t = play(table(all_pass="dealer_picks"), ["pass"] * 4)
    assert (t.seat, t.legal_actions()) == (4, ["pick"])


def test_each_doubler_doubles_one_later_picked_hand():
    def third_to_fifth_hands(all_pass):
        t = tg.Table(tg.Game("sheepshead", all_pass=all_pass), seed=3)
        for _ in range(2):
            play(t, ["pass"] * 5) if all_pass == "doubler" else finish(play(t, "pick"))
        return t, [finish(play(t, "pick")) for _ in range(3)]

    (t, doubled), (_, plain) = third_to_fifth_hands("doubler"), third_to_fifth_hands("leaster")
    assert [hand.points for hand in t.past_hands[:2]] == [[0] * 5] * 2
    assert doubled == [[2 * p for p in plain[0]], [2 * p for p in plain[1]], plain[2]]


def test_a_doubler_counts_as_a_hand_and_does_not_outlast_the_match():
    batch = tg.Batch(tg.Game("sheepshead", all_pass="doubler", hands=2), 1)
    batch.reset()
    steps = [batch.step([batch.game.actions.index("pass")]) for _ in range(10)]
    assert [batch.game.decode(steps[i].obs[0])["doublers"] for i in (4, 9)] == [1, 0]
    assert [bool(steps[i].done[0]) for i in (4, 9)] == [False, True]


def test_a_match_is_ten_hands():
    t = tg.Table("sheepshead")
    while not t.done:
        finish(t)
    assert len(t.past_hands) == 10 and [hand.deal["dealer"] for hand in t.past_hands[:5]] * 2 == [
        hand.deal["dealer"] for hand in t.past_hands
    ]


def _tricks(deal, actions):
    """Each seat's tricks, worked out here from the card names alone."""
    plays, leader, won = actions[-30:], (deal["dealer"] + 1) % 5, [[] for _ in range(5)]
    for at in range(0, 30, 5):
        trick = plays[at : at + 5]
        order = TRUMPS + [rank + trick[0][1] for rank in "ATK987"]
        leader = (leader + trick.index(min((card for card in trick if card in order), key=order.index))) % 5
        won[leader].append(trick)
    return won, leader


def _points(cards):
    return sum(POINTS.get(card[0], 0) for card in cards)


def _hands(name):
    """Lines of `label | the five hands | the actions`, all dealt by seat 4."""

    for line in (FIXTURES / "sheepshead_edges.txt").read_text().splitlines():
        label, hands, actions = (part.strip() for part in line.split("|"))
        if label == name:
            return hands.split(", "), actions.split()
    raise KeyError(name)


@pytest.mark.parametrize(
    ("points", "stake", "stake_at_31"),
    [
        (120, 2, 2),  # a worthless trick prevents the triple
        (91, 2, 2),
        (90, 1, 1),
        (61, 1, 1),
        (60, -1, -1),
        (31, -1, -1),
        (30, -1, -2),
        (29, -2, -2),
        (0, -2, -2),
    ],
)
@pytest.mark.parametrize("bump", [False, True])
def test_stake_on_each_side_of_every_boundary(points, stake, stake_at_31, bump):
    hands, actions = _hands(f"{points} points")
    won, _ = _tricks({"dealer": 4}, actions)
    side = won[0] + won[1]  # seat 0 picks, and seat 1 holds the jack
    assert _points(actions[1:3]) + sum(map(_points, side)) == points and 0 < len(side) < 6
    for safe_at, expected in ((30, stake), (31, stake_at_31)):
        expected *= 2 if bump and expected < 0 else 1
        t = play(table(hands, picker_safe_at=safe_at, double_on_bump=bump), actions)
        assert t.scores == [2 * expected, expected, -expected, -expected, -expected]


def _leaster(name):
    hands, actions = _hands(name)
    won, last = _tricks({"dealer": 4}, actions)
    taken = {seat: sum(map(_points, tricks)) for seat, tricks in enumerate(won) if tricks}
    blind = 120 - sum(taken.values())
    return play(table(hands), actions).scores, taken, taken | {last: taken[last] + blind}


def test_leaster_goes_to_the_fewest_points_among_those_with_a_trick():
    scores, _, taken = _leaster("leaster")
    assert len(taken) < 5 and min(taken.values()) > 0
    assert scores == [4 if seat == min(taken, key=taken.get) else -1 for seat in range(5)]


def test_leasters_blind_goes_with_the_last_trick():
    scores, without_blind, taken = _leaster("leaster lost to the blind")
    assert scores.index(4) == min(taken, key=taken.get) != min(without_blind, key=without_blind.get)


def test_tied_leaster_scores_nothing():
    scores, _, taken = _leaster("leaster tied")
    assert sorted(taken.values())[0] == sorted(taken.values())[1] and scores == [0] * 5


def test_taking_every_trick_wins_a_leaster():
    assert finish(play(table(), ["pass"] * 5)) == [4, -1, -1, -1, -1]
