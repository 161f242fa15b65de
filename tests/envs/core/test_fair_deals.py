"""The deal is uniform, and streams are independent. Every seed is fixed, so none of this is flaky."""

import math

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import chi_square_z, each_name
from trickgym.envs.core import chance
from trickgym.envs.core.state import State
from trickgym.envs.jit import bits, piles
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.piles import left_in, pile_of
from trickgym.envs.tables.game import engine_of


def deals(game, count, seed=0, first=0):
    tables = engine_of(game).new_tables(count, seed, first)
    engine_of(game).open_episodes(tables)
    return tables


def cards_of(masks, game):
    packed = np.ascontiguousarray(masks)[..., None].view(np.uint8)
    return np.unpackbits(packed, axis=-1, count=len(engine_of(game).definition.deck), bitorder="little")


@each_name
def test_each_card_reaches_each_seat_uniformly(name):
    game, chunk, chunks = tg.Game(name), 100_000, 20
    counts, dealers = 0, 0
    for number in range(chunks):
        tables = deals(game, chunk, first=number * chunk)
        places = np.column_stack([tables["hands"][:, : game.num_seats], tables["undealt"]])
        counts += cards_of(places, game).sum(axis=0, dtype=np.int64)
        dealers += np.bincount(tables["dealer"])
    if engine_of(game).definition.turns_up:
        counts = np.vstack([counts, chunk * chunks - counts.sum(axis=0)])
    places, cards = counts.shape
    expected = counts.sum(axis=1, keepdims=True) / cards
    # Hands have a fixed size, which scales the statistic by (cards - 1) / cards.
    statistic = ((counts - expected) ** 2 / expected).sum() * (cards - 1) / cards
    assert abs(chi_square_z(statistic, (places - 1) * (cards - 1))) < 3.5
    assert chi_square_z(((dealers - dealers.mean()) ** 2 / dealers.mean()).sum(), game.num_seats - 1) < 3.5


def test_every_euchre_hand_is_equally_likely():
    hands, counts = np.unique(deals(tg.Game("euchre"), 1_000_000)["hands"][:, 1], return_counts=True)
    assert len(hands) == math.comb(24, 5)
    assert abs(chi_square_z(((counts - counts.mean()) ** 2 / counts.mean()).sum(), len(hands) - 1)) < 3.5


@each_name
@pytest.mark.parametrize("neighbours", ["tables", "seeds", "hands", "seed and table"])
def test_neighbouring_deals_are_uncorrelated(name, neighbours):
    game, count = tg.Game(name, episode="hand", **({"schedule": (10,)} if name == "scrunch" else {})), 50_000
    first = deals(game, count)
    second = {"tables": deals(game, count, first=1), "seeds": deals(game, count, seed=1), "hands": first.copy()}.get(
        neighbours
    )
    if neighbours == "hands":
        engine_of(game).open_episodes(second)
    elif second is None:
        first, second = deals(game, count, first=1), deals(game, count, seed=1)
    a, b = (cards_of(tables["hands"][:, 0], game).astype(np.float32) for tables in (first, second))
    cards = a.shape[1]
    correlations = np.corrcoef(a, b, rowvar=False)[:cards, cards:]
    statistic = count * (correlations**2).sum() * ((cards - 1) / cards) ** 2
    assert abs(chi_square_z(statistic, (cards - 1) ** 2)) < 3.5


@Entry
def _ten_cards(noise: int, again: bool):
    return (1 << 52) - 1 ^ left_in(
        chance.after_drawing(chance.word(noise, 0) if again else noise, pile_of((1 << 52) - 1), 52, 10)
    )


def test_the_words_that_would_bias_a_hand_are_rejected():
    orders, outcomes = math.perm(52, 10), []
    for noise in np.random.default_rng(0).integers(0, 2**63, 20_000).tolist():
        rejected = noise * orders % 2**64 < 2**64 % orders
        hand, redrawn = (_ten_cards[State](noise, again) for again in (False, True))
        outcomes.append(rejected)
        assert (hand == redrawn) == rejected and hand.bit_count() == 10
    assert any(outcomes)


@Entry
def _extractions(value: int, mask: int, out: np.ndarray):
    out[0], out[1] = bits.extract(value, mask), bits.extract_by_loop(value, mask)


@Entry
def _nth_bits(mask: int, n: int, out: np.ndarray):
    out[0], out[1], out[2] = 1 << bits.nth(mask, n), 1 << bits.nth_by_loop(mask, n), bits.nth_bit(mask, n)
    out[3] = mask ^ piles.left_in(piles.without_nth(piles.pile_of(mask), n))
    out[4] = mask ^ piles.ranked(piles.without_rank(piles.ranks_of(mask), n))


def test_portable_twins_of_pdep_and_pext_agree():
    words, out = [0, 1, -1, *np.random.default_rng(0).integers(-(2**63), 2**63, 40).tolist()], np.zeros(5, np.int64)
    for mask in words:
        places = bits.positions(mask % 2**64)
        for n, place in enumerate(places):
            _nth_bits[State](mask, n, out)
            assert out.view(np.uint64).tolist() == [1 << place] * 5
        for value in words:
            _extractions[State](value, mask, out)
            assert out.view(np.uint64)[:2].tolist() == [sum((value >> at & 1) << i for i, at in enumerate(places))] * 2
