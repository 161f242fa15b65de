"""What each seat knows, against every deal of small games."""

import functools
import itertools
import json
import random
from collections import Counter, defaultdict

import numpy as np
import pytest

import trickgym as tg
from tests.envs.kit.small_games import SMALL_GAMES, Closing, Doubled, DoubledKitty, DoubledPass, Drawing, Exposed
from tests.helpers import chi_square_z, finish, play, positions
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import record_of
from trickgym.envs.tables.view import visible_record

pytestmark = pytest.mark.slow
RARER = [DoubledKitty, DoubledPass]
each_game = pytest.mark.parametrize(
    "rules", [pytest.param(rules, marks=[pytest.mark.exhaustive] * (rules in RARER)) for rules in SMALL_GAMES]
)


def single(rules):
    return tg.Game(rules, episode="hand")


def shares(cards, size, seats):
    """Each way to deal them, as if twins were marked, with the cards that are left."""
    if not seats:
        yield (), cards
        return
    for places in itertools.combinations(range(len(cards)), size):
        rest = [card for place, card in enumerate(cards) if place not in places]
        for hands, left in shares(rest, size, seats - 1):
            yield (tuple(cards[place] for place in places), *hands), left


@functools.cache
def every_deal(game):
    """As hands and the order of a stock, and how many ways each can be dealt."""
    has_stock = "stock" in tg.Table(game).deal
    dealt = shares(engine_of(game).cards, game.rules.hand_size, game.num_seats)
    return Counter((hands, order) for hands, left in dealt for order in itertools.permutations(left * has_stock))


def deal_of(game, hands, order):
    deal = {"dealer": 0, "hands": hands}
    if game.rules is Closing:
        return deal | {"stock": order[:-1], "upcard": order[-1]}
    return deal | {"stock": order} if order else deal


def story_of(table):
    deal = table.deal
    order = (*deal["stock"], *[deal.get("upcard")] * ("upcard" in deal)) if "stock" in deal else ()
    return (tuple(map(tuple, deal["hands"])), order), tuple(table.history)


def lines(table, history):
    """Each way to make these moves, where a hidden one may be any card."""
    if not history:
        yield table
    for move in table.legal_actions() if history else ():
        if history[0] in (move, "??"):
            yield from lines(play(table.copy(), [move]), history[1:])


def fitting(view, own):
    """Every deal and history that a seat cannot tell from its own, with its weight."""
    game, wanted = view.game, Counter()
    for (hands, order), ways in every_deal(game).items():
        if hands[view.seat] == own:
            for table in lines(tg.Table(game, deal=deal_of(game, hands, order)), view.history):
                if table.view(view.seat) == view:
                    wanted[story_of(table)] += ways
    return wanted


def random_positions(game, count):
    chance = random.Random(0)
    deals = list(every_deal(game))
    while count:
        table = tg.Table(game, deal=deal_of(game, *chance.choice(deals)))
        for _ in range(chance.randrange(2, 9)):
            if not table.done:
                table.play(chance.choice(table.legal_actions()))
        if not table.done:
            count -= 1
            yield table, chance.randrange(game.num_seats)


@each_game
def test_samples_are_uniform_among_the_deals_that_fit(rules):
    game = single(rules)
    statistic = freedom = 0
    met = set()
    for table, seat in random_positions(game, 24):
        view = table.view(seat)
        wanted = fitting(view, tuple(table.deal["hands"][seat]))
        worlds = view.worlds(samples := 25 * wanted.total() // min(wanted.values()))
        drawn = Counter(story_of(worlds.table(row)) for row in range(samples))
        assert drawn.keys() == wanted.keys()
        expected = {story: samples * ways / wanted.total() for story, ways in wanted.items()}
        statistic += sum((drawn[story] - due) ** 2 / due for story, due in expected.items())
        freedom += len(wanted) - 1
        met |= set(table.history)
    assert abs(chi_square_z(statistic, freedom)) < 3.5
    assert rules is not Closing or {"exchange", "close"} <= met


@each_game
def test_the_two_forms_agree_and_nothing_leaks(rules):
    assert tg.check_game(rules, hands=40) is None


@pytest.mark.parametrize("rules", [Doubled, *(pytest.param(rules, marks=pytest.mark.exhaustive) for rules in RARER)])
def test_nothing_tells_twins_apart(rules):
    """Tables that have the same cards and moves by name show the same, whichever copies they hold."""
    shown = defaultdict(set)
    batch = tg.Batch(single(rules), 3000)
    step, chance = batch.reset(), np.random.default_rng(0)
    for _ in range(5):
        step = batch.step((chance.random(step.mask.shape) + step.mask).argmax(1))
    features = engine_of(batch.game).observe
    for table in map(batch.table, range(len(batch))):
        for same in (table, play(tg.Table(batch.game, deal=table.deal), table.history)):
            seat = same.seat
            encoded = features(record_of(same), np.array([seat]), features=True)[0]
            sights = same.observe(seat), encoded, same.hidden(seat), visible_record(same.view(seat))
            shown[same.deal["dealer"], story_of(same)].add((*map(np.ndarray.tobytes, sights[:3]), same.view(seat)))
    assert len(shown) > 500 and all(len(sights) == 1 for sights in shown.values())


def test_a_seat_that_was_void_may_not_be_after_it_draws():
    deal = {"dealer": 1, "hands": [["JH", "JS"], ["QS", "KS"]], "stock": ["AS", "QH", "KH", "AH"]}
    view = play(tg.Table(Drawing, deal=deal), "JH QS").view(0)
    samples = [view.sample(seed) for seed in range(60)]
    assert not any(card[-1] == "H" for sample in samples for card in sample.deal["hands"][1])
    assert any(card[-1] == "H" for sample in samples for card in sample.view(1).hand)
    assert view.game.decode(view.observe())["voids"][1] == []


def test_the_last_card_of_the_stock_is_known_to_all():
    deal = {"dealer": 1, "hands": [["AH", "KH"], ["QS", "KS"]], "stock": ["JH", "JS", "AS"], "upcard": "QH"}
    view = play(tg.Table(Closing, deal=deal), "pass AH QS pass KH KS").view(0)
    assert view.hand == ["JH", "AS"] and view.game.decode(view.observe())["shown"] == ["QH"]
    assert all("QH" in view.sample(seed).view(1).hand for seed in range(9))


def test_check_game_catches_a_rule_that_gives_the_stocks_order_away():
    class Peeking(Drawing):
        drew_the_ace: tg.Seat = tg.public()

        def on_trick(self, winner):
            super().on_trick(winner)
            self.drew_the_ace = self.holder("AS")

    class Counting(Drawing):
        def playable(self):
            return self.hand if "AS" in self.kitty else self.hand.prefer(self.suit_led)

    for rules, what in ((Peeking, "self.drew_the_ace"), (Counting, "its legal moves")):
        with pytest.raises(tg.RulesError, match=f"(?s)can learn of hidden cards from {what}.*stock"):
            tg.check_game(rules)


def test_a_dummy_lies_face_up_and_its_declarer_acts_for_it():
    hands = [["TH", "AS"], ["JH", "JS"], ["QH", "QS"], ["KH", "KS"]]
    table = tg.Table(Exposed, deal={"dealer": 0, "hands": hands})
    assert "QH" not in str(table.view(1))
    play(table, "JH")
    assert (table.seat, table.legal_actions()) == (0, ["QH"]) and "QH QS" in table.view(3).prompt()
    with pytest.raises(tg.IllegalAction, match="seat 2 does not hold TH"):
        table.play("TH")


def in_words(table):
    seat, deal, t = table.seat, table.deal, visible_record(table.view(table.seat))[0]
    seen = table.game.decode(table.observe(seat))
    known = {"seat": seat, "dealer": deal["dealer"], "hand": deal["hands"][seat], "upcard": deal.get("upcard")}
    known["stock"] = [
        card if number >= 0 else "??" for card, number in zip(deal.get("stock", ()), t["pile"], strict=False)
    ]
    known["shown"] = {other: deal["hands"][other] for other, player in enumerate(t["played_by"]) if player != other}
    return known | {name: seen[name] for name in ("kitty", "received") if seen.get(name)}


@each_game
def test_a_position_in_words_is_the_view_that_the_table_gives(rules):
    for table in positions(single(rules), 150):
        view = table.view(table.seat)
        assert tg.View.of(table.game, history=view.history, **in_words(table)) == view


def test_what_a_position_lacks_or_cannot_know_is_refused():
    table = play(
        tg.Table(Drawing, deal={"dealer": 1, "hands": [["JH", "JS"], ["QS", "KS"]], "stock": ["AS", "QH", "KH", "AH"]}),
        "JH QS",
    )
    known = in_words(table) | {"history": table.history}
    for stock, said in (
        (["AS"], "give them as stock"),
        (["AS", "QH", "KH"], "not seen card 2"),
        (["JH"], "given twice"),
    ):
        with pytest.raises(ValueError, match=said):
            tg.View.of(Drawing, **known | {"stock": stock})
    with pytest.raises(ValueError, match="give them as shown"):
        tg.View.of(Exposed, 0, 0, ["TH", "AS"], history=["JH"])
    with pytest.raises(ValueError, match="seat 3 has not shown"):
        tg.View.of(Exposed, 0, 0, ["TH", "AS"], history=["JH"], shown={2: ["QH", "QS"], 3: ["KH"]})
    with pytest.raises(ValueError, match="AH is given too often"):
        tg.View.of(Doubled, 0, 2, ["AH"] * 3)


@each_game
def test_a_hand_that_one_seat_wrote_down_is_read_and_scored(rules, tmp_path):
    for seed in range(20):
        table, seat = finish(tg.Table(single(rules), seed), seed), seed % 2
        tg.write_records(path := tmp_path / f"{seed}.jsonl", [table])
        line = json.loads(path.read_text())
        hand, view = line["hands"][0], table.view(seat)
        deal = hand.get("deal", hand)
        hand["actions"] = view.history
        deal["hands"] = [cards if other == seat else ["??"] * len(cards) for other, cards in enumerate(deal["hands"])]
        if "stock" in deal:
            pile = visible_record(view)["pile"][0]
            deal["stock"] = [card if number >= 0 else "??" for card, number in zip(deal["stock"], pile, strict=False)]
        path.write_text(json.dumps(line) + "\n")
        (match,) = tg.read_records(path)
        assert match.hands[0].points == table.scores == match.sample(seed=seed).scores
        if not match.unknown_cards(seat):
            assert match.view(seat, 0, 3) == play(tg.Table(table.game, deal=table.deal), table.history[:3]).view(seat)


def best(table, seat):
    if table.done:
        return table.scores[seat] - table.scores[1 - seat % 2]
    values = [best(play(table.copy(), [move]), seat) for move in table.legal_actions()]
    return max(values) if table.seat % 2 == seat % 2 else min(values)


@pytest.mark.parametrize("rules", [Closing, pytest.param(Exposed, marks=pytest.mark.exhaustive)])
def test_the_solver_equals_brute_force(rules):
    for table in positions(single(rules), 200):
        values = {move: best(play(table.copy(), [move]), table.seat) for move in table.legal_actions()}
        assert tg.solve(table) == values


class TinyStock(Closing):
    hand_size, deck = 1, tg.deck("JA", "HS")


class TinyTwins(Doubled):
    seats, hand_size, deck = 2, 2, tg.deck("KA", "HS", without="KS") * 2


class TinyPass(DoubledPass):
    seats, deck = 2, tg.deck("QKA", "HS")


@pytest.mark.parametrize(
    "rules", [TinyStock, *(pytest.param(r, marks=pytest.mark.exhaustive) for r in (TinyTwins, TinyPass))]
)
def test_exploitability_equals_openspiels(rules):
    from open_spiel.python import policy
    from open_spiel.python.algorithms import exploitability

    peer = tg.openspiel(rules)
    theirs = exploitability.nash_conv(peer, policy.UniformRandomPolicy(peer)) / 2
    assert tg.exploitability(rules, "random") == pytest.approx(theirs) and theirs > 0


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({"deck": Drawing.deck * 2}, "both draw and twins"),
        ({"deck": tg.deck("23456789TJQKA") * 2}, "104 cards, and trickgym takes 4 to 64"),
        ({"deck": (*Drawing.deck, "AS")}, "every card once or every card twice"),
        ({"hand_size": 4}, "leaves none to draw"),
    ],
)
def test_what_cannot_be_exact_is_refused_by_name(members, said):
    with pytest.raises(ValueError, match=said):
        tg.Game(type("Refused", (Drawing,), members | {"__module__": __name__}))
