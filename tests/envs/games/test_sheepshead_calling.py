"""Called ace, calling up and cracking: a test for each row of the rule sheet, and properties under every option."""

import collections
import itertools
import json
import random

import numpy as np
import pytest

import trickgym as tg
from tests.envs.core.test_sampling import splits
from tests.helpers import chi_square_z, dealt, finish, outside_data, play, positions, random_move, redealt, replayed
from trickgym.agents.specs import WEIGHTS
from trickgym.envs.jit.record import fields as fields_of
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import record_of

COMBINATIONS = [
    tg.Game("sheepshead", hands=2, partner=partner, crack=crack, go_alone=alone, all_pass=all_pass)
    for partner, crack, alone, all_pass in itertools.product(
        ("jack", "call_up", "called_ace"), (False, True), (False, True), ("leaster", "dealer_picks", "doubler")
    )
]


def table(*given, blind="", **options):
    """Seat 4 deals. The hands given are filled up, and the others made, from the lowest cards that are left."""
    named = " ".join([*given, blind]).split()
    spare = [card for card in tg.Game("sheepshead").actions[:32] if card not in named]
    hands = [hand.split() for hand in [*given, *[""] * (5 - len(given))]]
    for hand in reversed(hands):
        hand += [spare.pop(0) for _ in range(6 - len(hand))]
    return dealt("sheepshead", 4, map(" ".join, hands), **{"partner": "called_ace", "episode": "hand"} | options)


def legal(t):
    return set(t.legal_actions())


def plain(moves="", **options):
    """Seat 0 picks, and calls the ace of clubs, which seat 1 holds."""
    hands = ["QC QS 7C 8C 7S AH", "AC 9C 8S JD 7D 8D", "QH QD KC 9S 7H 8H", "JC JS JH TC KS 9H", "AD TD KD TS AS KH"]
    return play(table(*hands, blind="9D TH", **options), f"pick {moves}")


def under(moves="", **options):
    hands = ["QC QS QH QD JC AH", "AC 9C 8S JD 7D 8D", "7C 8C KC 9S 7H 8H", "7S JS JH TC KS 9H", "AD TD KD TS AS KH"]
    return play(table(*hands, blind="9D TH", **options), f"pick {moves}")


def ten(moves=""):
    hands = ["QC AC 7C AS AH TH", "TC 9C 8S JD 7D 8D", "QH QD KC 9S 7H 8H", "JC JS JH 8C KS 9H", "AD TD KD TS 7S KH"]
    return play(table(*hands, blind="9D QS"), f"pick {moves}")


def test_a_suit_without_its_ace_may_be_called_and_its_last_card_is_held():
    assert legal(plain()) == {"alone", "call_AC", "call_AS"}
    assert "7S" not in legal(plain("call_AS")) and {"7C", "8C"} <= legal(plain("call_AC"))
    with pytest.raises(tg.IllegalAction, match="8C is the hold card"):
        plain("call_AC 7C 8C")


def test_otherwise_any_missing_ace_is_called_under_and_the_under_card_is_held():
    assert legal(under()) == {"alone", "call_AC", "call_AS"} and len(legal(under("call_AC"))) == 8
    assert legal(under("call_AC TH")) == {"QC", "QS", "QH", "QD", "JC", "AH", "9D"}


def test_with_all_three_aces_a_missing_ten_is_called_and_its_ace_is_held():
    assert legal(ten()) == {"alone", "call_TC", "call_TS"}
    assert "AC" not in legal(ten("call_TC")) and "7C" in legal(ten("call_TC"))


def test_alone_is_always_allowed_and_restricts_nothing():
    t = plain("alone 7C 8C")
    assert len(legal(t)) == 6 and len(set(finish(t).scores[1:])) == 1


def test_leading_the_partner_may_lead_of_the_called_suit_only_the_called_card():
    t = play(table("7D 8D 7C 8C 7S 8S", "QC AC 9C JD 9S 7H", blind="8H 9H"), "pick call_AC 8H 9H 7D QC")
    while t.history[-5] != "7D":
        t.play(t.legal_actions()[0])
    assert t.seat == 1 and legal(t) == {"AC", "JD", "9S", "7H"}


def test_leading_the_picker_may_lead_anything_but_after_a_ten_only_the_ace_of_its_suit():
    assert len(legal(plain("call_AC AH TH"))) == 6
    assert legal(ten("call_TC AH TH")) == {"QC", "QS", "9D", "AC", "AS"}


def test_when_the_called_suit_is_led_the_partner_must_play_the_called_card():
    with pytest.raises(tg.IllegalAction, match="AC must be played the first time that clubs are led"):
        plain("call_AC AH TH 7C 9C")


def test_when_the_called_suit_is_led_the_picker_follows_and_after_a_ten_with_the_ace():
    assert legal(plain("call_AC AH TH 9D 7D QH JC AD KC TC KH")) == {"7C", "8C"}
    assert legal(ten("call_TC AH TH 9D 7D QH JC AD KC 8C KH")) == {"AC"}


def test_unable_to_follow_the_partner_keeps_the_called_card():
    assert legal(plain("call_AC 7S TH AH")) == {"9C", "8S", "JD", "7D", "8D"}


def test_unable_to_follow_the_picker_keeps_the_hold_card():
    t = plain("call_AS AH TH 9D 7D QH JC AD 7H 9H KH")
    assert legal(t) == {"QC", "QS", "7C", "8C"}
    with pytest.raises(tg.IllegalAction, match="7S must be kept until spades are led"):
        t.play("7S")


def test_a_called_ten_beats_the_ace():
    assert ten("call_TC AH TH AC TC KC 8C KH").seat == 1


def test_the_under_card_leads_the_called_suit_wins_nothing_and_only_the_picker_counts_it():
    t = under("call_AC TH AH 9D under")
    assert legal(t) == {"AC"} and t.view(1).history == ["pick", "call_AC", "??", "??", "??", "under"]
    assert play(t, "AC 7C TC KH").seat == 1
    picker, partner = (t.game.decode(t.observe(seat)) for seat in (0, 1))
    assert (picker["under"], picker["card_points"][1], set(picker["buried"])) == ("TH", 35, {"AH", "9D"})
    assert (partner["under"], partner["card_points"][0], partner["is_under"]) == (None, 25, True)


@pytest.mark.parametrize(
    ("jacks", "calls"),
    [
        ("JH", ""),
        ("JD", "call_JH"),
        ("JD JH", "call_JS"),
        ("JD JH JS", "call_JC"),
        ("JD JS JC", "call_JH"),
        ("JD JH JS JC", ""),
    ],
)
def test_calling_up_offers_the_first_jack_missing_from_the_eight(jacks, calls):
    others = " ".join(jack for jack in ("JD", "JH", "JS", "JC") if jack not in jacks)
    for go_alone in (False, True):
        t = play(table(jacks, others, blind="7C 8C", partner="call_up", go_alone=go_alone), f"pick {jacks[:2]} 7C")
        assert legal(t) == {"together", *calls.split(), *["alone"] * go_alone}


def test_the_holder_of_the_called_jack_is_the_partner():
    t = play(table("JD", "", "JH", blind="7C 8C", partner="call_up"), "pick 7C 8C")
    called, kept = (finish(play(t.copy(), call)).scores for call in ("call_JH", "together"))
    assert called[0] == 2 * called[2] == -2 * called[1] and kept[0] == -4 * kept[2]


def test_seats_that_could_not_pick_are_asked_to_crack_and_the_partner_may_only_pass():
    t = plain("call_AC AH TH", crack=True)
    for seat, actions in ((1, {"pass"}), (2, {"pass", "crack"}), (3, {"pass", "crack"}), (4, {"pass", "crack"})):
        assert (t.seat, legal(t)) == (seat, actions)
        t.play("pass")
    assert t.seat == 0 and "QC" in legal(t)
    late = play(table("", "", "", "", "7D 8D", partner="jack", crack=True), "pass pass pass pass pick 7D 8D")
    assert late.game.decode(late.observe(0))["phase"] == "play"


@pytest.mark.parametrize(("moves", "times"), [("pass crack pass", 2), ("pass pass crack crack", 4)])
def test_a_crack_doubles_the_stake_and_the_picker_may_double_it_again(moves, times):
    usual = finish(plain("call_AC AH TH", double_on_bump=True)).scores
    cracked = finish(plain(f"call_AC AH TH {moves}", crack=True, double_on_bump=True)).scores
    assert cracked == [times * score for score in usual] and any(usual)


def test_every_doubling_at_once_does_not_overflow():
    hands = ["7C 8C 9C 7S 8S 9S", "QC QS QH QD JC JS", "JH JD AD TD KD 9D", "AC TC KC AS TS KS", "8D 7D AH TH KH 9H"]
    options = {"partner": "called_ace", "crack": True, "double_on_bump": True, "all_pass": "doubler"}
    t = dealt("sheepshead", 4, hands, **options)
    record_of(t)["doublers"] = 1
    assert finish(play(t, "pick alone 7H 8H crack crack")).past_hands[0].points == [-192, 48, 48, 48, 48]


def test_calls_are_read_in_any_spelling_and_all_other_choices_share_one_layout():
    assert plain("CALL_a♣").history[-1] == "call_AC" == plain("call_ac").history[-1]
    assert len({(game.actions, game.observation_size) for game in COMBINATIONS}) == 2
    with pytest.raises(ValueError, match=r"trained for the jack of diamonds .* called partners or cracking"):
        tg.agent(str(WEIGHTS / "sheepshead.safetensors"), COMBINATIONS[-1])


def test_outside_hands_replay():
    game = tg.Game("sheepshead", partner="called_ace", double_on_bump=True, picker_safe_at=31, episode="hand")
    hands = list(map(json.loads, outside_data("called_ace_hands.jsonl").read_text().splitlines()))
    for hand in hands:
        t = tg.Table(game, deal=hand["deal"])
        for move, actions in zip(hand["moves"], hand["legal"], strict=True):
            assert legal(t) == set(actions.split())
            t.play(move)
        assert t.done and t.scores == hand["scores"]
    assert len(hands) == 166


@pytest.mark.slow
@pytest.mark.parametrize("game", COMBINATIONS, ids=lambda game: "-".join(map(str, game.options.values())))
def test_leaks_samples_rotation_copies_and_rewards(game):
    chance = random.Random(0)
    for position in positions(game, 25, seed=COMBINATIONS.index(game)):
        deal, history, seat = position.deal, position.history, chance.randrange(5)
        t = replayed(game, deal, history)
        twin, sample = redealt(t, seat, chance, swaps=5), t.view(seat).sample(seat)
        assert t.view(seat) == twin.view(seat) == replayed(game, sample.deal, sample.history).view(seat)
        assert np.array_equal(t.observe(seat), twin.observe(seat))
        turned = {"dealer": (deal["dealer"] + 1) % 5, "hands": deal["hands"][-1:] + deal["hands"][:-1]}
        assert np.array_equal(t.observe(seat), replayed(game, turned, history).observe((seat + 1) % 5))
    assert finish(position.copy()).past_hands == finish(position).past_hands
    batch, t, paid = tg.Batch(game, 1, seed=3), tg.Table(game, 3), 0
    batch.reset()
    while not t.done:
        t.play(action := random_move(t, chance))
        paid += batch.step([game.actions.index(action)]).rewards[0]
    assert paid.tolist() == t.scores and sum(t.scores) == 0


def whereabouts(t):
    """The hands, and the moves, which show the cards laid face down."""
    return (*record_of(t)["hands"][0].tolist(), *t.history)


def enumerated(t, seat):
    """Every placing of the hidden cards under which the hand replays and looks the same, by trying them all."""
    game, view, picker = t.game, t.view(seat), int(record_of(t)["taker"][0])
    fields, others = game.decode(t.observe(seat)), [(seat + place) % 5 for place in range(1, 5)]
    sizes = [len(set(t.view(other).hand) - {"under"}) for other in others]
    for *hands, face_down in splits(fields["unseen"], [*sizes, view.history.count("??")]):
        before = {seat: t.deal["hands"][seat]}
        for other, hand, played in zip(others, hands, fields["played"][1:], strict=True):
            before[other] = [*hand, *played, *face_down * (other == picker)][:6]
        for order in itertools.permutations(face_down):
            cards = iter(order)
            moves = [next(cards) if move == "??" else move for move in view.history]
            try:
                world = replayed(game, t.deal | {"hands": [before[s] for s in range(5)]}, moves)
            except ValueError:
                break
            if world.view(seat) == view:
                yield whereabouts(world)


def endgame(game, wanted, seed):
    """Two tricks from the end, with the called card still hidden from a seat other than the picker."""
    batch, chance = tg.Batch(game, 8192, seed, restart=False), np.random.default_rng(seed)
    step, calls = (
        batch.reset(),
        np.array([name.startswith(wanted) or name in ("pick", "crack") for name in game.actions]),
    )
    for _ in range(40):
        step = batch.step((step.mask * (1 + chance.random(step.mask.shape) + calls)).argmax(1))
        views = batch.views()
        fields = {name: views.obs[:, game.fields[name]] for name in ("called", "unseen", "is_under", "buried", "alone")}
        named = np.isin(
            views.history()[..., 1], np.flatnonzero([name.startswith(wanted) for name in game.actions])
        ).any(1)
        fits = named & (fields["called"] & fields["unseen"]).any(1) & ~fields["buried"].any(1)
        if (rows := np.flatnonzero(fits & (fields["unseen"].sum(1) == 7))).size:
            yield from ((batch.table(int(row)), bool(fields["is_under"][row, 0])) for row in rows)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("partner", "call", "is_under"),
    [
        ("jack", "crack", False),
        ("call_up", "call_J", False),
        ("called_ace", "call_A", False),
        ("called_ace", "call_A", True),
        ("called_ace", "call_T", False),
    ],
)
def test_samples_match_a_full_enumeration(partner, call, is_under):
    game, statistic, freedom = tg.Game("sheepshead", partner=partner, crack=True, episode="hand"), 0, 0
    found = (t for seed in range(9) for t, laid in endgame(game, call, seed) if laid == is_under)
    for t in itertools.islice(found, 3):
        possible = set(enumerated(t, t.seat))
        worlds = t.view(t.seat).worlds(10 * len(possible))
        counts = collections.Counter(whereabouts(worlds.table(row)) for row in range(len(worlds)))
        assert whereabouts(t) in possible and counts.keys() <= possible
        statistic += sum((counts[deal] - 10) ** 2 / 10 for deal in possible)
        freedom += len(possible) - 1
    assert freedom > 20 and abs(chi_square_z(statistic, freedom)) < 3.5


@pytest.mark.slow
@pytest.mark.parametrize("partner", ["jack", "call_up", "called_ace"])
@pytest.mark.exhaustive
def test_the_heuristic_beats_random_and_search_beats_it(partner):
    game = tg.Game("sheepshead", partner=partner, crack=partner == "jack")
    assert tg.evaluate(game, "heuristic", "random", 5000).mean > 0.7
    result = tg.evaluate(game, "search:worlds=64", "heuristic", 200)
    assert result.mean > result.ci95


def best_margin(t, declarers):
    """By trying every line of play."""
    if t.done:
        return t.scores[declarers[0]]
    margins = [best_margin(play(t.copy(), [card]), declarers) for card in t.legal_actions()]
    return max(margins) if t.seat in declarers else min(margins)


@pytest.mark.slow
def test_the_solver_knows_unders_tens_and_cracks():
    game = tg.Game("sheepshead", partner="called_ace", crack=True, episode="hand")
    starts = [
        under("call_AC TH AH 9D pass crack pass", crack=True),
        play(tg.Table(game, deal=ten().deal), "pick call_TC AH TH pass pass pass pass"),
    ]
    for seed in range(30):
        t, chance = starts[seed % 2].copy(), random.Random(seed)
        while len(t.view(t.seat).hand) > 2:
            t.play(chance.choice([a for a in t.legal_actions() if a not in ("under", "AC", "TC")] or t.legal_actions()))
        share = {0: 1, 1: 0.5}.get(t.seat, -0.5)
        assert tg.solve(t) == {card: share * best_margin(play(t.copy(), [card]), (0, 1)) for card in t.legal_actions()}


def test_a_hands_account_gives_the_stake_that_was_paid():
    for game in COMBINATIONS[::5]:
        for seed in range(12):
            t = finish(tg.Table(game.replace(episode="hand", double_on_bump=True), seed), seed)
            ended = fields_of(record_of(t))
            last = engine_of(game).definition.wording(ended).account("ABCDE")[-1]
            if ended.taker >= 0:
                stake = int([word for word in last.replace(".", " ").replace(",", " ").split() if word.isdigit()][-1])
                assert stake == min(map(abs, t.scores)) and ("wins" in last) == (t.scores[ended.taker] > 0)
