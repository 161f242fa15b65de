import collections
import itertools
import random

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import (
    chi_square_z,
    dealt,
    each_game,
    each_name,
    finish,
    play,
    positions,
    random_move,
    replayed,
    twins,
)
from trickgym.envs.tables.table import past_of, record_of
from trickgym.envs.tables.view import visible_record

pytestmark = pytest.mark.slow


@each_game
def test_samples_look_the_same_and_replay_legally(game):
    chance = random.Random(0)
    for table in [*positions(game, 300), finish(tg.Table(game))]:
        seat = chance.randrange(game.num_seats)
        view = table.view(seat)
        sample = view.sample(chance.getrandbits(32))
        assert visible_record(sample.view(seat)) == visible_record(view) and sample.done == table.done
        replay = replayed(game, sample.deal, sample.history)
        if not table.done:
            assert [replay.view(s).hand for s in range(game.num_seats)] == [
                sample.view(s).hand for s in range(game.num_seats)
            ]
            assert np.array_equal(replay.hidden(seat), sample.hidden(seat))


@each_game
def test_samples_do_not_depend_on_the_true_deal(game):
    for table, seat, twin in twins(game, 40):
        assert record_of(table.view(seat).sample(3)) == record_of(twin.view(seat).sample(3))


@each_name
def test_every_hidden_card_moves_and_later_deals_follow_the_seed(name):
    table = tg.Table(name, seed=1)
    view = table.view(0)
    places = np.sum([view.sample(seed).hidden(0) for seed in range(300)], axis=0).reshape(table.game.num_seats + 1, -1)
    unseen = [table.game.actions.index(card) for card in table.game.decode(view.observe())["unseen"]]
    assert places[:-1, unseen].all()
    first, again, other = (finish(view.sample(seed)).past_hands[1].deal["hands"] for seed in (7, 7, 8))
    assert first == again != other


def whereabouts(table):
    """Each seat's cards now, and the cards put away."""
    put_away = record_of(table)["buried"][0]
    return (*record_of(table)["hands"][0, : table.game.num_seats].tolist(), int(put_away))


def splits(cards, sizes):
    if not sizes:
        yield ()
        return
    for group in itertools.combinations(cards, sizes[0]):
        for rest in splits([card for card in cards if card not in group], sizes[1:]):
            yield (group, *rest)


def enumerated(table, seat):
    """Every placing of the hidden cards under which the hand replays, by trying them all."""
    game, deal, seen = table.game, table.deal, table.view(seat).history
    taker = int(record_of(table)["taker"][0])
    others = [s for s in range(game.num_seats) if s != seat]
    upcard = (
        [deal["upcard"]] if game.name == "euchre" and taker not in (-1, seat) and deal["upcard"] not in seen else []
    )
    hidden = game.decode(table.observe(seat))["unseen"] + upcard
    played = game.decode(table.observe(0))["played"]
    for *hands, put_away in splits(hidden, [len(table.view(s).hand) for s in others] + [seen.count("??")]):
        before = {seat: deal["hands"][seat]} | {s: [*hand, *played[s]] for s, hand in zip(others, hands, strict=True)}
        if taker in others:
            cards = before[taker] + list(put_away)
            before[taker] = [card for card in cards if card != deal["upcard"]] if game.name == "euchre" else cards[:6]
        face_down = iter(put_away)
        try:
            moves = [next(face_down) if move == "??" else move for move in seen]
            yield whereabouts(replayed(game, deal | {"hands": [before[s] for s in sorted(before)]}, moves))
        except ValueError:
            continue


@pytest.mark.parametrize(
    ("game", "cards_left"),
    [
        (tg.Game("euchre", forced_alone=False), 5),
        (tg.Game("euchre", discard_upcard=False), 4),
        (tg.Game("sheepshead"), 7),
        (tg.Game("scrunch", players=5, schedule=(10,)), 8),
        (tg.Game("scrunch", players=3, ranks=3, schedule=(3,)), 6),
        (tg.Game("scrunch", players=7, schedule=(7,)), 5),
    ],
    ids=str,
)
def test_samples_are_uniform_over_exact_enumeration(game, cards_left):
    chance, statistic, freedom = random.Random(1), 0, 0
    for seed in range(8):
        table = tg.Table(game, seed)
        while sum(len(table.view(s).hand) for s in range(game.num_seats)) > cards_left:
            legal = table.legal_actions()
            table.play(
                "together"
                if "together" in legal
                else "order"
                if "order" in legal and seed % 2
                else random_move(table, chance)
            )
            if past_of(table):
                table = tg.Table(game, seed + 100)
        view, possible = table.view(table.seat), set(enumerated(table, table.seat))
        samples = 8 * len(possible)
        counts = collections.Counter(whereabouts(view.sample(n)) for n in range(samples))
        assert whereabouts(table) in possible and counts.keys() <= possible
        statistic += sum((counts[deal] - 8) ** 2 / 8 for deal in possible)
        freedom += len(possible) - 1
    assert freedom > 100 and abs(chi_square_z(statistic, freedom)) < 3.5


def test_upcard_is_the_dealers_discard_one_time_in_six():
    view = play(
        dealt("euchre", 3, ["JH JD AH KH QH", "9C TC JC QC KC", "9S TS JS QS KS", "AC AS AD KD TH"], "9H"), "order KD"
    ).view(0)
    samples = [view.sample(seed) for seed in range(1800)]
    assert all(("9H" in sample.view(3).hand) != (sample.history[1] == "9H") for sample in samples)
    assert 250 < sum(sample.history[1] == "9H" for sample in samples) < 350


def test_constraints_that_a_shuffle_would_almost_never_meet():
    ranks = "23456789TJ"
    hands = [[r + suit for r in ranks] for suit in "CDHS"] + [
        ["QC", "KC", "AC", "QD", "KD", "AD", "QH", "KH", "AH", "QS"]
    ]
    hands[0][:3], hands[1][0], hands[2][0], hands[3][0] = ["2D", "2H", "2S"], "2C", "3C", "4C"
    table = tg.Table(tg.Game("scrunch", players=5), deal={"dealer": 4, "hands": hands, "upcard": "KS"})
    while len(table.history) < 5 + 25:
        table.play(table.legal_actions()[0])
    assert sum(map(len, table.game.decode(table.observe(0))["voids"])) >= 6
    for seed in range(200):
        sample = table.view(0).sample(seed)
        assert replayed(table.game, sample.deal, sample.history).history == table.history
