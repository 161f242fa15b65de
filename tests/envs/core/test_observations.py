"""Observations are tight, complete and relative to the seat."""

import random

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import each_game, each_name, finish, play, positions, replayed, twins
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.view import visible_record


@each_game
def test_hidden_cards_change_nothing_that_a_seat_is_shown(game):
    differing = 0
    for table, seat, twin in twins(game, 150):
        differing += not np.array_equal(table.hidden(seat), twin.hidden(seat))
        view, other = table.view(seat), twin.view(seat)
        assert np.array_equal(table.observe(seat), twin.observe(seat))
        assert np.array_equal(view.observe(), table.observe(seat))
        assert (str(view), view.key, view.legal_actions()) == (str(other), other.key, other.legal_actions())
        assert visible_record(view) == visible_record(other)  # every field, so nothing is left for an agent to find
    assert differing > 100


@each_game
def test_rotating_the_table_changes_no_observation(game):
    seats = game.num_seats
    for position in positions(game, 60):
        deal, history = position.deal, position.history
        turned = deal | {"dealer": (deal["dealer"] + 1) % seats, "hands": deal["hands"][-1:] + deal["hands"][:-1]}
        table, other = replayed(game, deal, history), replayed(game, turned, history)
        for seat in range(seats):
            assert np.array_equal(table.observe(seat), other.observe((seat + 1) % seats))
            assert np.array_equal(table.hidden(seat), other.hidden((seat + 1) % seats))


class Log:
    """A hand as an onlooker would write it down, from the public interface alone."""

    def __init__(self, table):
        self.game, self.deal = table.game, table.deal
        replay, self.moves = tg.Table(table.game, deal=table.deal), []
        for action in table.history:
            self.moves.append((replay.seat, action))
            replay.play(action)
        calls = [i for i, (_, action) in enumerate(self.moves) if action[0].islower()]
        put_away = {"order": 1, "pick": 2}.get(self.moves[calls[-1]][1], 0) if calls else 0
        self.loners = [seat for seat, action in self.moves if action == "alone"]
        if (
            self.game.name == "euchre"
            and self.game.options["forced_alone"]
            and self.said((self.deal["dealer"] + 2) % 4, "order")
        ):
            self.loners, put_away = [*self.loners, (self.deal["dealer"] + 2) % 4], 0
        start = (calls[-1] + 1 if calls else 0) + put_away
        self.buried = [(seat, action) for seat, action in self.moves[:start] if action.isupper()]
        active = self.game.num_seats - (len(self.loners) if self.game.name == "euchre" else 0)
        plays = self.moves[start:]
        self.tricks = [plays[at : at + active] for at in range(0, len(plays) + 1, active)]
        self.winners = [trick[0][0] if trick else table.seat for trick in self.tricks[1:]]
        self.trump = (
            next(
                (self.deal["upcard"][1] if a == "order" else a[0].upper() for _, a in self.moves if a in CALLS_TRUMP),
                None,
            )
            if self.game.name != "scrunch"
            else self.deal["upcard"][1]
        )

    def said(self, seat, action):
        return self.moves.count((seat, action))

    def suit(self, card):
        if self.game.name == "sheepshead" and (card[0] in "QJ" or card[1] == "D"):
            return "trump"
        left_bower = self.game.name == "euchre" and card[0] == "J" and {card[1], self.trump} in ({"C", "S"}, {"D", "H"})
        return SUITS[self.trump if left_bower else card[1]]

    def takes(self, card, best):
        if self.suit(card) != self.suit(best):
            return self.suit(card) == ("trump" if self.game.name == "sheepshead" else SUITS[self.trump])
        ranks = "789KTAJQ" if self.game.name == "sheepshead" else "23456789TJQKA"

        def height(c):
            bower = self.game.name == "euchre" and c[0] == "J" and self.suit(c) == SUITS[self.trump]
            return (bower, ranks.index(c[0]), c[1] == self.trump, "DHSC".index(c[1]))

        return height(card) > height(best)


SUITS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}
CALLS_TRUMP = {"order", *SUITS.values()}
POINTS = {"A": 11, "T": 10, "K": 4, "Q": 3, "J": 2}


def expected_fields(table, seat):
    log, game, deal = Log(table), table.game, table.deal
    seats = [(seat + place) % game.num_seats for place in range(game.num_seats)]
    deck = set(engine_of(game).cards)
    blind = deck - {card for hand in deal["hands"] for card in hand}
    *finished, trick = log.tricks
    played = {s: {card for t in log.tricks for by, card in t if by == s} for s in seats}
    buried = {card for by, card in log.buried if by == seat}
    picked_up = (
        game.name == "euchre"
        and "order" in table.history
        and not (game.options["forced_alone"] and log.said((deal["dealer"] + 2) % 4, "order"))
    )
    extra = blind if log.said(seat, "pick") else {deal["upcard"]} if picked_up and seat == deal["dealer"] else set()
    hand = ({*deal["hands"][seat]} | extra) - played[seat] - buried
    best = trick[0] if trick else (None, None)
    for by, card in trick:
        best = (by, card) if log.takes(card, best[1]) else best
    fields = {
        "hand": hand,
        "unseen": deck - hand - buried - {deal.get("upcard")}.union(*played.values()),
        "trick": {card for _, card in trick},
        "winners": {card for card in hand if trick and log.takes(card, best[1])},
        "suit_led": log.suit(trick[0][1]) if trick else None,
        "trick_number": {card: n for n, t in enumerate(finished, 1) for _, card in t},
        "played": [played[s] for s in seats],
        "voids": [
            {log.suit(t[0][1]) for t in log.tricks for by, c in t if by == s and log.suit(c) != log.suit(t[0][1])}
            for s in seats
        ],
        "tricks": [log.winners.count(s) for s in seats],
        "dealer": [s == deal["dealer"] for s in seats],
        "to_act": [s == table.seat for s in seats],
        "leading": [bool(trick) and s == trick[0][0] for s in seats],
        "winning": [s == best[0] for s in seats],
        "hands_played": len(table.past_hands),
        "scores": [table.scores[s] for s in seats],
        **{name: value for name, value in game.options.items() if name not in ("ranks", "crack")},
    }
    if game.name == "euchre":
        ours, theirs = fields.pop("scores")[:2]
        return fields | {
            "upcard": deal["upcard"],
            "discard": min(buried, default=None),
            "trump": SUITS.get(log.trump),
            "picked_up": picked_up,
            "score": ours,
            "their_score": theirs,
            "to_go": min(game.options["target"] - ours, 5),
            "their_to_go": min(game.options["target"] - theirs, 5),
            "passes": [log.said(s, "pass") for s in seats],
            "maker": [any(log.said(s, call) for call in CALLS_TRUMP) for s in seats],
            "alone": [s in log.loners for s in seats],
            "together": [bool(log.said(s, "together")) for s in seats],
        }
    if game.name == "sheepshead":
        sides = "pick" in table.history and not log.loners
        doublers = 0
        for past in table.past_hands:
            doublers = doublers + 1 if len(past.actions) == 5 else max(doublers - 1, 0)
        called = next((move[-2:] for move in table.history if move.startswith("call_")), "JD")
        if "under" in game.actions:
            fields |= {"partner_rule": "call_up", "crack": False, "called": called, "is_under": False, "under": None}
            fields |= {"under_trick": 0} | dict.fromkeys(("cracked", "declined", "took_under"), [False] * 5)
        return fields | {
            "blind": extra,
            "buried": buried,
            "alone": bool(log.loners),
            "trick_points": sum(POINTS.get(card[0], 0) for _, card in trick),
            "doublers": doublers,
            "passed": [bool(log.said(s, "pass")) for s in seats],
            "picker": [bool(log.said(s, "pick")) for s in seats],
            "partner": [
                sides and not log.said(s, "pick") and called in played[s] | (hand if s == seat else set())
                for s in seats
            ],
            "card_points": [
                sum(POINTS.get(c[0], 0) for t, won in zip(finished, log.winners, strict=True) if won == s for _, c in t)
                for s in seats
            ],
        }
    bids = [next((int(a[3:]) for by, a in log.moves if by == s and a.islower()), None) for s in seats]
    schedule = list(range(1, 8)) if game.options["schedule"] == "up" else game.options["schedule"]
    single = game.options["episode"] == "hand"
    del fields["players"]
    return fields | {
        "upcard": deal["upcard"],
        "trump": SUITS[log.trump],
        "trumps_held": sum(card[1] == log.trump for card in hand),
        "size": len(deal["hands"][0]),
        "next_size": 0 if single else [*schedule, 0][len(table.past_hands) + 1],
        "hands": 19 if single else len(schedule),
        "schedule": fields["schedule"] if isinstance(fields["schedule"], str) else "custom",
        "bids": bids,
        "standing": [
            None if bid is None else "short" if won < bid else "exact" if won == bid else "over"
            for bid, won in zip(bids, fields["tricks"], strict=True)
        ],
    }


def as_sets(value):
    if isinstance(value, list) and all(isinstance(item, list) for item in value) and value:
        return [set(item) for item in value]
    return value


@each_game
def test_every_field_decodes_to_the_record_of_play(game):
    if "under" in game.actions:
        game = game.replace(partner="call_up", crack=False)  # tests/test_calling.py has the other rules' fields
    chance = random.Random(0)
    for table in positions(game, 250):
        seat = chance.randrange(game.num_seats)
        decoded, expected = game.decode(table.observe(seat)), expected_fields(table, seat)
        legal = table.legal_actions()
        phases = {"order": "round_one", "pick": "pick", "clubs": "round_two", "hearts": "round_two", "bid0": "bid"}
        assert decoded.pop("phase") in (
            [phases[a] for a in legal if a in phases]
            or ["play", "discard", "bury", "alone", "defend_alone", "bid", "call"]
        )
        assert decoded.keys() == expected.keys()
        for name, value in expected.items():
            assert (set(decoded[name]) if isinstance(value, set) else as_sets(decoded[name])) == value, name


@each_game
def test_hidden_holds_the_other_hands_the_undealt_cards_and_anothers_discard(game):
    for table in positions(game, 30):
        seats, planes = game.num_seats, table.hidden(0).reshape(game.num_seats + 1, -1)
        sets = [[game.actions[card] for card in np.flatnonzero(plane)] for plane in planes]
        assert sets[: seats - 1] == [[c for c in table.view(seat).hand if c != "under"] for seat in range(1, seats)]
        hidden = {card for cards in sets for card in cards} - {table.deal.get("upcard")}
        assert hidden == set(game.decode(table.observe(0))["unseen"])


@pytest.mark.parametrize(
    ("name", "scores"),
    [("sheepshead", [80_000, -80_000, 127, -128, 0]), ("scrunch", [15_000, -15_000, 1280, 256])],
)
def test_extreme_totals_survive(name, scores):
    table = tg.Table(name, scores=scores)
    assert table.game.decode(table.observe(0))["scores"] == scores
    assert table.game.decode(finish(table).observe(0))["scores"] == table.scores != scores


def test_a_thousand_doublers_survive():
    game = tg.Game("sheepshead", hands=1000, all_pass="doubler")
    decoded = game.decode(play(tg.Table(game), ["pass"] * 5000).observe(0))
    assert (decoded["doublers"], decoded["hands_played"], decoded["phase"]) == (1000, 1000, "over")


@each_game
def test_keys_differ_whenever_observations_do(game):
    seen = {}
    for table in positions(game, 300):
        obs = table.observe(table.seat).tobytes()
        assert seen.setdefault(table.view(table.seat).key, obs) == obs
    assert len(seen) > 250


@each_name
def test_decode_refuses_other_shapes(name):
    with pytest.raises(ValueError, match="zeros and ones"):
        tg.Game(name).decode(np.zeros(7))
