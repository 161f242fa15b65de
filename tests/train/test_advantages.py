"""`tg.advantages`, `tg.dataset`, and the examples that use them."""

import ast
import re

import numpy as np
import pytest
import torch

import trickgym as tg
from tests.helpers import ROOT, each_game, each_name, expected_rewards, same
from trickgym.train.examples import search, self_play


@pytest.mark.parametrize("kind", [np.array, torch.tensor])
def test_advantages_equal_a_worked_example(kind):
    # One table, at which seats A and B act as A B A B | B A B. The first episode ends at the bar.
    seat, done = [0, 1, 0, 1, 1, 0, 1], [False, False, False, True, False, False, False]
    values = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    rewards = [[0, 0], [1, -1], [0, 0], [2, -2], [0, 0], [-4, 4], [8, -8]]
    gamma, lam = 0.9, 0.5
    a2, b3 = 2 - 0.3, -2 - 0.4  # A's last decision is paid on B's turn
    a0, b1 = 1 + gamma * 0.3 - 0.1 + gamma * lam * a2, -1 + gamma * 0.4 - 0.2 + gamma * lam * b3
    b4 = 4 + gamma * 0.7 - 0.5
    given = [kind(column)[:, None] for column in (seat, rewards, done, values)]
    gains, known = tg.advantages(*given, gae_lambda=lam, gamma=gamma)
    assert type(gains) is type(known) is type(given[0]) and gains.dtype == given[3].dtype
    assert gains[:, 0].tolist() == pytest.approx([a0, b1, a2, b3, b4, 0, 0], abs=1e-6)
    assert known[:, 0].tolist() == [True] * 5 + [False] * 2


@each_name
def test_with_no_discount_a_gain_plus_its_value_is_the_rest_of_the_seats_episode(name):
    batch, seats, steps = tg.Batch(tg.Game(name, episode="hand"), 8), [], []
    batch.reset()
    for _ in range(100):
        seats.append(batch.current().seat)
        steps.append(batch.step(tg.agent("random", name, len(steps)).act(batch.views())))
    rewards, done = np.array([step.rewards for step in steps]), np.array([step.done for step in steps])
    values = torch.rand(100, 8, requires_grad=True)
    gains, known = tg.advantages(np.array(seats), rewards, done, values, gae_lambda=1)
    ended = [(t, n) for t, n in np.ndindex(100, 8) if done[t:, n].any()]
    expected = [rewards[t + done[t:, n].argmax(), n, seats[t][n]] for t, n in ended]
    assert [(gains + values)[at].item() for at in ended] == pytest.approx(expected, abs=1e-4)
    assert all(known[at] for at in ended) and not gains.requires_grad and len(ended) > 400
    assert known.sum() == len(ended) < 800 and not gains[~known].any()


@pytest.mark.parametrize("kind", [np.array, torch.tensor])
def test_whole_returns_are_known_only_where_the_episode_has_ended(kind):
    seat, done = [0, 1, 0, 1, 0, 1, 0], [False, False, True, False, False, False, False]
    rewards = [[1, -1], [0, 0], [2, -2], [0, 0], [0, 0], [0, 0], [0, 0]]
    given = [kind(column)[:, None] for column in (seat, rewards, done)]
    returns, known = tg.advantages(*given, kind([[0.0]] * 7), gae_lambda=1)
    assert known[:, 0].tolist() == [True] * 3 + [False] * 4 and returns[:, 0].tolist() == [3, -2, 2, 0, 0, 0, 0]
    assert [array.tolist() for array in tg.advantages(*given)] == [returns.tolist(), known.tolist()]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seat": np.full((3, 2), 4)}, "from 0 to 3"),
        ({"seat": np.zeros((3, 2))}, "whole numbers"),
        ({"rewards": np.zeros((3, 2))}, r"\[T, N, seats\]"),
        ({"values": np.zeros((3, 2, 1))}, r"not .*\(3, 2, 1\)"),
        ({"gamma": 2}, "gamma must be"),
        ({"values": None, "gae_lambda": 0.9}, "needs values"),
    ],
)
def test_advantages_refuse_what_does_not_fit(change, cause):
    good = {"seat": np.zeros((3, 2), int), "rewards": np.zeros((3, 2, 4)), "done": np.zeros((3, 2), bool)}
    with pytest.raises(ValueError, match=cause):
        tg.advantages(**good | {"values": np.zeros((3, 2))} | change)


@each_game
def test_a_datasets_rows_are_the_moves_of_the_hands_that_tables_would_play(game):
    (chunk,) = tg.dataset(game, "heuristic", 4, seed=3, hidden=True, history=True)
    game, bot, row = game.replace(episode="hand"), tg.agent("heuristic", game), 0
    (batch := tg.Batch(game, 4, seed=3)).reset()
    for hand in range(4):
        table, first = batch.table(hand), row
        while not table.done:
            views, action = tg.Batch.of([table]).views(), bot.act(table.view(table.seat))
            expected = views.obs[0], views.mask[0], game.actions.index(action), table.seat, hand
            assert same(
                [column[row] for column in chunk[:3] + chunk[4:]],
                [*expected, table.hidden(table.seat), views.history()[0]],
            )
            table.play(action)
            row += 1
        paid = expected_rewards(game, table.past_hands, table.scores)
        assert chunk.returns[first:row] == pytest.approx(paid[chunk.seat[first:row]])
    assert row == len(chunk.obs)


def test_chunks_hold_whole_hands_stay_as_they_were_and_ignore_the_threads():
    game = tg.Game("sheepshead", reward="points")
    chunks, points = list(tg.dataset(game, "random", 4000)), tg.simulate(game, "random", 4000)
    assert len(chunks) > 3 and chunks[0].hidden is None and max(len(chunk.obs) for chunk in chunks) <= 32_768
    assert np.array_equal(np.concatenate([np.unique(chunk.hand) for chunk in chunks]), np.arange(4000))
    for kept, again in zip(chunks, tg.dataset(game, "random", 4000, threads=2), strict=True):
        assert same(kept, again) and np.array_equal(kept.returns, points[kept.hand, kept.seat])


def test_the_examples_use_only_the_public_interface():
    for example in (search, self_play):
        source = (ROOT / "train/examples" / f"{example.__name__.split('.')[-1]}.py").read_text()
        assert not any(
            isinstance(node, ast.ImportFrom) and "trickgym" in node.module for node in ast.walk(ast.parse(source))
        )
        assert set(re.findall(r"\btg\.(\w+)", source)) <= set(tg.__all__)


def figures(capsys):
    """The (mean, interval) on each line printed."""
    return [tuple(map(float, pair)) for pair in re.findall(r"([-+.\d]+) ± ([.\d]+)", capsys.readouterr().out)]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::trickgym.NeverBids")
@pytest.mark.exhaustive
def test_self_play_improves(capsys, tmp_path):
    self_play.main("euchre", rounds=5, deals=1000, out=tmp_path / "net.pt")
    (before, error), (after, _) = figures(capsys)
    assert after > before + 2 * error and "logits.weight" in torch.load(tmp_path / "net.pt")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::trickgym.NeverBids")
def test_the_search_beats_its_rollout_player(capsys):
    search.main("euchre", hands=2000, worlds=16, deals=200)
    gain, error = figures(capsys)[1]
    assert gain > error
