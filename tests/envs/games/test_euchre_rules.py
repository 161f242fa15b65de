import itertools

import pytest

import trickgym as tg
from tests.helpers import dealt, play

# Seat 3 deals, so seat 0 speaks first and seat 1 is the dealer's partner. QD, TD and 9D are undealt.
HANDS = ["JH JD AH KH QH", "9C TC JC QC KC", "9S TS JS QS KS", "AC AS AD KD TH"]


def table(hands=HANDS, upcard="9H", **options):
    return dealt("euchre", 3, hands, upcard, **options)


def finish(t):
    """Everyone plays their last legal card until the hand ends. Returns its points."""
    while not t.past_hands:
        t.play(t.legal_actions()[-1])
    return t.past_hands[0].points


def test_deal_is_five_cards_each_and_an_upcard():
    deal = tg.Table("euchre", seed=4).deal
    cards = [card for hand in deal["hands"] for card in hand] + [deal["upcard"]]
    assert [len(hand) for hand in deal["hands"]] == [5] * 4
    assert len(set(cards)) == 21 and {card[0] for card in cards} <= set("9TJQKA")


def test_round_one_goes_from_the_dealers_left():
    t = table()
    for seat in range(4):
        assert (t.seat, t.legal_actions()) == (seat, ["pass", "order"])
        t.play("pass")


def test_dealer_takes_the_upcard_and_may_discard_it():
    t = play(table(), "order")
    assert t.seat == 3 and set(t.legal_actions()) == {"AC", "AS", "AD", "KD", "TH", "9H"}
    t.play("9H")
    assert (t.seat, t.legal_actions()) == (0, ["alone", "together"])


def test_dealer_must_keep_the_upcard_by_option():
    with pytest.raises(tg.IllegalAction, match="must keep the upcard"):
        play(table(discard_upcard=False), "order 9H")


def test_ordering_up_your_partner_means_going_alone():
    t = play(table(), "pass order")
    assert t.seat == 0 and set(t.legal_actions()) == set(HANDS[0].split())
    assert "9H" not in t.view(3).hand
    assert play(t, "JH 9C 9S").seat == 0


def test_without_forced_alone_the_partner_orders_like_anyone():
    t = play(table(forced_alone=False), "pass order KD")
    assert (t.seat, t.legal_actions()) == (1, ["alone", "together"])


def test_naming_trump_never_forces_the_partner_alone():
    t = play(table(), "pass pass pass pass pass clubs")
    assert (t.seat, t.legal_actions()) == (1, ["alone", "together"])


def test_round_two_allows_any_suit_but_the_upcards_held_or_not():
    t = play(table(), "pass pass pass pass")
    assert (t.seat, t.legal_actions()) == (0, ["pass", "clubs", "diamonds", "spades"])
    with pytest.raises(tg.IllegalAction, match="hearts were turned down"):
        t.play("hearts")


def test_passed_out_hand_scores_nothing_and_the_deal_passes():
    t = play(table(), ["pass"] * 8)
    assert (t.past_hands[0].points, t.deal["dealer"], t.seat, t.history) == ([0] * 4, 0, 1, [])


def test_stuck_dealer_may_not_pass():
    t = play(table(stick_the_dealer=True), ["pass"] * 7)
    assert t.legal_actions() == ["clubs", "diamonds", "spades"]
    with pytest.raises(tg.IllegalAction, match="stuck"):
        t.play("pass")


def test_lone_makers_partner_sits_out_and_the_lead_skips_them():
    t = play(table(), "pass pass order KD alone")
    assert t.seat == 1
    assert play(t, "9C 9S AC").seat == 3 and len(t.view(0).hand) == 5


@pytest.mark.parametrize(
    ("rule", "declared", "leader"), [("left_of_loner", "alone", 3), ("left_of_loner", "together", 0)]
)
def test_left_of_loner_leads_only_against_a_lone_maker(rule, declared, leader):
    assert play(table(loner_lead=rule), f"pass pass order KD {declared}").seat == leader


def test_left_bower_must_follow_trump():
    t = play(table(["AH KH QH AS KS", "JD 9C TC JC QC", "9S TS JS QS KC", "AC AD KD QD TH"]), "order QD together AH")
    assert t.legal_actions() == ["JD"]


def test_left_bower_does_not_follow_its_printed_suit():
    hands = ["AD KH QH AS KS", "JD 9D TC JC QC", "9S TS JS QS KC", "AC AH KD QD TH"]
    t = play(table(hands), "order QD together AD")
    assert t.legal_actions() == ["9D"]
    with pytest.raises(
        tg.IllegalAction, match="JD does not follow diamonds, since it is the left bower, which is trump; legal: 9D"
    ):
        t.play("JD")


def test_leading_the_left_bower_calls_for_trump():
    assert set(play(table(), "order AC together JD 9C 9S").legal_actions()) == {"TH", "9H"}


def _winner(low, high):
    """With hearts trump, seat 0 leads `low`, seat 1 plays `high`, and the others throw black cards."""
    red = [
        card
        for card in ("9D", "TD", "QD", "KD", "AD", "9H", "TH", "QH", "KH", "AH", "JD", "JH")
        if card not in (low, high)
    ]
    spades = [card for card in ("9S", "TS", "JS", "QS", "KS", "AS") if card not in (low, high)]
    follows = [card for card in red if high[1] != "H" or low[1] == "H" or card[1] == "H"]
    hands = [[low], [high, *follows[-4:]], ["9C", "TC", "JC", "QC", "KC"], ["AC", *spades[:4]]]
    rest = [card for card in red if card not in hands[1]]
    hands[0] += rest[:4]
    t = tg.Table("euchre", deal={"dealer": 3, "hands": hands, "upcard": spades[-1] if len(spades) > 4 else rest[4]})
    t = play(t, "pass pass pass pass hearts together")
    return play(t, [low, high, "9C", spades[0]]).seat


@pytest.mark.parametrize("order", ["9H TH QH KH AH JD JH", "9D TD QD KD AD"])
def test_ranks(order):
    cards = order.split()
    for low, high in itertools.pairwise(cards):
        assert (_winner(low, high), _winner(high, low)) == (1, 0), (low, high)


def test_jack_of_the_other_colour_ranks_between_ten_and_queen():
    hands = ["TC 9D TD QD KD", "JC 9S TS JS QS", "9C AD KS AS AH", "QC JH JD KH QH"]
    assert play(table(hands), "order QC together TC JC 9C").legal_actions() == ["9H", "JD", "JH", "QH", "KH"]
    assert play(table(hands), "order 9H together TC JC 9C QC").seat == 3
    assert play(table(hands), "pass pass pass pass diamonds together TC JC 9C QC").seat == 3


def test_lowest_trump_beats_an_ace_and_an_ace_off_suit_loses():
    hands = ["AD JH AH KH QH", "9C TC JC QC KC", "9S TS JS QS AS", "AC KS TH JD 9D"]
    assert play(table(hands), "order 9D together AD KC AS 9H").seat == 3
    assert play(table(hands), "order KS together AD KC AS 9D").seat == 0


@pytest.mark.parametrize(
    "moves",
    [
        "together  JS 9C TS QS  JC TD TH KS  AS QH JD 9S  9H KH TC AD  AH QC KD 9D",
        "alone  JS 9C QS  JC TD KS  AS QH 9S  9H KH AD  AH KD 9D",
    ],
)
def test_three_tricks_score_one_alone_or_not(moves):
    hands = ["JS JC AS 9H 9D", "AH KH QH TD 9C", "TH TS JD TC QC", "KS QS AD KD AC"]
    assert play(table(hands, "9S"), f"order AC {moves}").scores == [1, 0, 1, 0]


def test_four_tricks_score_one():
    hands = ["JS JC AS TS 9D", "AH KH QH TD 9C", "TH JH JD TC QC", "KS QS AD KD AC"]
    t = play(table(hands, "9S"), "order AC together  JS 9C TH QS  JC QH JH KS  AS KH TC 9S  TS AH QC KD  9D TD JD AD")
    assert t.scores == [1, 0, 1, 0]


@pytest.mark.parametrize(("declared", "points"), [("together", 2), ("alone", 4)])
def test_five_tricks_score_two_or_four_alone(declared, points):
    assert finish(play(table(), f"order KD {declared}")) == [points, 0, points, 0]


def test_two_tricks_are_a_euchre():
    hands = ["JS JC 9H 9D TC", "AH KH QH TD 9C", "TH JH JD KC QC", "KS QS AD KD AS"]
    t = play(table(hands, "9S"), "order KD together  JS 9C TH 9S  JC QH JH QS  9H KH JD KS  AS TC AH QC  AD 9D TD KC")
    assert t.scores == [0, 2, 0, 2]


def test_euchred_loner_gives_two():
    assert finish(play(table(), "pass order")) == [2, 0, 2, 0]


def test_defenders_are_asked_from_the_makers_left_until_one_goes_alone():
    t = play(table(defend_alone=True), "pass order")
    assert (t.seat, t.legal_actions()) == (2, ["alone", "together"])
    assert "alone" not in play(t.copy(), "alone").legal_actions()
    assert (play(t, "together").seat, t.legal_actions()) == (0, ["alone", "together"])
    assert finish(play(t.copy(), "together")) == [2, 0, 2, 0]
    assert finish(play(t, "alone")) == [4, 0, 4, 0] and len(t.past_hands[0].actions) == 4 + 10


def test_nobody_defends_alone_against_a_pair():
    assert "alone" not in play(table(defend_alone=True), "order KD together").legal_actions()


def test_lone_march_against_a_lone_defender_scores_four():
    assert finish(play(table(defend_alone=True), "order KD alone alone")) == [4, 0, 4, 0]


@pytest.mark.parametrize(
    ("start", "target", "done"), [(7, 10, False), (8, 10, True), (9, 10, True), (0, 2, True), (47, 50, False)]
)
def test_match_ends_at_the_target(start, target, done):
    t = play(table(scores=[start, 0, start, 0], target=target), "order KD together")
    finish(t)
    assert (t.scores[0], t.done, t.truncated) == (start + 2, done, False)


def test_match_is_truncated_at_200_hands():
    t = play(tg.Table("euchre"), ["pass"] * (8 * 200 - 1))
    assert not t.done
    assert play(t, "pass").done and t.truncated and len(t.past_hands) == 200
