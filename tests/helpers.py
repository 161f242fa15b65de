"""Games, deals and positions that many tests share."""

import itertools
import random
from pathlib import Path

import numpy as np
import pytest

import trickgym as tg
from trickgym.agents.games import PROFILES
from trickgym.agents.networks.policy import Policy
from trickgym.envs.tables.game import engine_of

ROOT = Path(__file__).parents[1]
FIXTURES = Path(__file__).parent / "fixtures"
NAMES = ["euchre", "sheepshead", "scrunch"]  # those that are tuned by hand
ALL_NAMES = [*NAMES, "hearts", "spades"]
GAMES = [
    tg.Game("euchre"),
    tg.Game("euchre", forced_alone=False, stick_the_dealer=True, discard_upcard=False, target=5, reward="points"),
    tg.Game("euchre", defend_alone=True, loner_lead="left_of_loner", reward="win"),
    tg.Game("euchre", episode="hand"),
    tg.Game("sheepshead", hands=4),
    tg.Game("sheepshead", hands=5, all_pass="doubler", double_on_bump=True, go_alone=True, reward="points"),
    tg.Game("sheepshead", episode="hand", all_pass="dealer_picks", picker_safe_at=31, reward="win"),
    tg.Game("scrunch", schedule=(10, 1, 4)),
    tg.Game("scrunch", players=3, schedule=(2, 7), hook=False, missed_bid="tricks", reward="points"),
    tg.Game("scrunch", players=7, schedule="up", missed_bid="penalty", reward="win"),
    tg.Game("scrunch", players=5, episode="hand"),
    tg.Game("scrunch", players=2, ranks=4, schedule=(6, 2)),
    tg.Game("sheepshead", hands=3, partner="called_ace", crack=True, double_on_bump=True),
    tg.Game("sheepshead", hands=3, partner="call_up", go_alone=True, all_pass="doubler", reward="points"),
]

first_name_always = pytest.mark.parametrize(
    "name", [NAMES[0], *(pytest.param(name, marks=pytest.mark.exhaustive) for name in NAMES[1:])]
)
each_name = pytest.mark.parametrize("name", NAMES)


def games_where(always):
    """The other games are left to `make exhaustive`, since each kind of record is slow to compile."""
    marks = [() if always(game) else pytest.mark.exhaustive for game in GAMES]
    marks = [mark or (() if i in QUICK_GAMES else pytest.mark.slow) for i, mark in enumerate(marks)]
    return pytest.mark.parametrize(
        "game", [pytest.param(game, id=f"{game.name}{i}", marks=marks[i]) for i, game in enumerate(GAMES)]
    )


QUICK_GAMES = (0, 4, 7, 12)  # one for each kind of record
each_game = games_where(lambda game: True)
each_usual_game = games_where(lambda game: "under" not in game.actions)
each_euchre = games_where(lambda game: game.name == "euchre")


def outside_data(name):
    """Games from outside the project, which a checkout may have beside it."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the outside test data {name} is not beside this checkout")
    return path


def dealt(name, dealer, hands, upcard=None, scores=None, **options):
    """A table with these hands, each written as card names with spaces between."""
    deal = {"dealer": dealer, "hands": [hand.split() for hand in hands]} | ({"upcard": upcard} if upcard else {})
    return tg.Table(tg.Game(name, **options), deal=deal, scores=scores)


def play(table, moves):
    for move in moves.split() if isinstance(moves, str) else moves:
        table.play(move)
    return table


def random_move(table, chance):
    """Any legal action, but `pass` more often than not, so that late calls and leasters come up."""
    legal = table.legal_actions()
    return "pass" if "pass" in legal and chance.random() < 0.55 else chance.choice(legal)


def finish(table, seed=0):
    chance = random.Random(seed)
    while not table.done:
        table.play(random_move(table, chance))
    return table


def positions(game, count, seed=0):
    """Copies of tables in every phase, from random play."""
    chance = random.Random(seed)
    while count:
        table = tg.Table(game, chance.getrandbits(32))
        while not table.done and count:
            if chance.random() < 0.3:
                count -= 1
                yield table.copy()
            table.play(random_move(table, chance))


def replayed(game, deal, history, seed=0):
    """One hand, played from its deal up to where `history` stops."""
    return play(tg.Table(game, seed, deal=deal), history)


def redealt(table, seat, chance, swaps=12):
    """A first-hand table that looks the same from `seat`, by swapping pairs of cards that it has not seen.

    This is deliberately independent of the package's sampler: a swap stands if the hand still replays.
    """
    game, view = table.game, table.view(seat)
    deal, history = table.deal, table.history
    seen = {*deal["hands"][seat], *view.hand, *view.history, deal.get("upcard")}
    unseen = [name for name in engine_of(game).cards if name not in seen]
    twin = replayed(game, deal, history, chance.getrandbits(32))
    for _ in range(swaps if len(unseen) > 1 else 0):
        a, b = chance.sample(unseen, 2)
        swap = {a: b, b: a}
        other = deal | {"hands": [[swap.get(card, card) for card in hand] for hand in deal["hands"]]}
        moves = [swap.get(move, move) for move in history]
        try:
            swapped = replayed(game, other, moves, chance.getrandbits(32))
        except tg.IllegalAction:
            continue
        if game.decode(swapped.observe(seat)).get("is_under") == game.decode(view.observe()).get("is_under"):
            twin, deal, history = swapped, other, moves  # that a call is under is public, but is no move
    return twin


def twins(game, count, seed=0):
    """(table, seat, a table that differs only in what that seat cannot see). The seat is often to act."""
    chance = random.Random(seed)
    for position in positions(game, count, seed):
        table = replayed(game, position.deal, position.history)
        seat = table.seat if chance.random() < 0.7 else chance.randrange(game.num_seats)
        yield table, seat, redealt(table, seat, chance)


def expected_rewards(game, hands, scores):
    """Each seat's summed reward over an episode, worked out from the score sheet alone."""
    points = np.array([hand.points for hand in hands], float).sum(axis=0)
    if game.options["reward"] == "win":
        return (np.array(scores) == max(scores)).astype(float)
    if game.options["reward"] == "points" or game.name == "sheepshead":
        return points
    if game.name == "euchre":
        return points - np.roll(points, 1)
    return points - (points.sum() - points) / (game.num_seats - 1)


def any_legal(mask, chance):
    """A random legal action for each row of a mask; `chance` is a numpy generator."""
    return (chance.random(np.shape(mask)) + mask).argmax(axis=-1)


def untrained(game, seed=0, width=64, temperature=0, further=True):
    """A network of random weights, whose choices depend on every feature. `RandomState` never changes its stream."""
    chance, sizes = np.random.RandomState(seed), [PROFILES[game.name].inputs(game)[: 1 + further][-1], width, width, 64]
    layers = [(chance.normal(0, 0.1, (b, a)).astype("f4"), np.zeros(b, "f4")) for a, b in itertools.pairwise(sizes)]
    return Policy(game, "untrained", layers, temperature=temperature)


def chi_square_z(statistic, freedom):
    """A chi-square statistic as a standard normal score, by Wilson and Hilferty's cube root."""
    return ((statistic / freedom) ** (1 / 3) - 1 + 2 / (9 * freedom)) / (2 / (9 * freedom)) ** 0.5


def same(a, b):
    """Whether two steps, or other sequences of arrays, are equal."""
    return all(np.array_equal(x, y) for x, y in zip(a, b, strict=True))
