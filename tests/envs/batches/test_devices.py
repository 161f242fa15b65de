"""Tables as tensors. A GPU's code is checked three ways: run on the processor, assembled, and run on a GPU if any."""

import copy
import functools
import importlib.util
import pickle
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch

import trickgym as tg
from examples.five_hundred.five_hundred import FiveHundred
from tests.envs.kit.games import Whist
from tests.helpers import ALL_NAMES, GAMES, any_legal, each_euchre, positions, same
from trickgym.agents.networks.inputs import Inputs
from trickgym.envs.batches import tensors
from trickgym.envs.batches.batch import device_for
from trickgym.envs.jit import ptx
from trickgym.envs.kit.shape import name_of
from trickgym.train.collectors.lockstep import LockstepTables
from trickgym.train.collectors.opponents import Opponents
from trickgym.train.settings import Settings

pytestmark = pytest.mark.slow

STAND_IN = "cuda:99"
USED = set()
ANY_NAMES = [*ALL_NAMES, name_of(FiveHundred)]


@functools.cache
def on_processor(function, kinds, label):
    return ptx.on_processor(function, kinds, label)


class StandIn(tensors.Gpu):
    """A GPU in all but its driver: the same tensors and the same code, on the processor."""

    def __init__(self, game):
        super().__init__(game, torch.device("cpu"))

    def grid(self, function, kinds):
        USED.add((self.game.name, function, kinds))
        return on_processor(function, kinds, self.state.__name__)

    def empty(self, shape, dtype):
        """With a margin on each side that a stray write would spoil."""
        like = super().empty(shape, dtype)
        whole = torch.full((like.nbytes + 128,), 0xA5, dtype=torch.uint8)
        MARGINS.append(whole)
        return whole[64:-64].view(like.dtype).view(like.shape)


MARGINS = []


@pytest.fixture(params=["cpu", STAND_IN, pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request, monkeypatch):
    if request.param == STAND_IN:
        monkeypatch.setattr(tensors, "torch_device", lambda game, name: StandIn(game))
    yield request.param
    while MARGINS:
        whole = MARGINS.pop()
        assert (whole[:64] == 0xA5).all() and (whole[-64:] == 0xA5).all()


def equal(tensor, array):
    return np.array_equal(got := tensor.numpy(force=True), array) and got.dtype == array.dtype


def equal_steps(ours, theirs):
    return all(map(equal, ours, theirs))


@each_euchre
@pytest.mark.parametrize("seated", [False, True])
def test_tensors_hold_exactly_what_numpy_does(game, device, seated):
    seats = [None, "heuristic", "random", *[None] * 4][: game.num_seats] if seated else None
    settings = {"seed": 5, "skip_forced": game.options["reward"] != "margin", "seats": seats}
    ours, theirs, chance = (
        tg.Batch(game, 37, device=device, **settings),
        tg.Batch(game, 37, **settings),
        np.random.default_rng(0),
    )
    step = theirs.reset()
    assert equal_steps(ours.reset(), step)
    for _ in range(80):
        actions = any_legal(step.mask, chance)
        step = theirs.step(actions, keep_final=True)
        assert equal_steps(ours.step(torch.tensor(actions, device=ours.device), keep_final=True), step)
        assert equal(ours.final_observations(), theirs.final_observations())
    seats = chance.integers(game.num_seats, size=37)
    assert equal(ours.hidden(), theirs.hidden()) and equal(ours.observe(1), theirs.observe(1))
    assert equal(ours.observe(torch.tensor(seats, device=ours.device)), theirs.observe(seats))
    assert equal_steps(ours.reset(), theirs.reset()) and equal_steps(ours.reset(3), theirs.reset(3))


@each_euchre
def test_simulate_gives_the_same_points(game, device):
    for agents in ("random", ["random", *["heuristic"] * (game.num_seats - 1)]):
        assert equal(
            tg.simulate(game, agents, 3000, 2**64 - 1, device=device), tg.simulate(game, agents, 3000, 2**64 - 1)
        )


@pytest.mark.parametrize(
    "name", [ANY_NAMES[-1], *(pytest.param(n, marks=pytest.mark.exhaustive) for n in ANY_NAMES[3:-1])]
)
def test_a_class_of_rules_and_its_heuristic_play_as_on_the_processor(name, device):
    seats = [None, "heuristic", "random", "heuristic"]
    ours, theirs = (tg.Batch(name, 37, seed=5, seats=seats, device=place) for place in (device, None))
    step, chance = theirs.reset(), np.random.default_rng(0)
    assert equal_steps(ours.reset(), step)
    for _ in range(60):
        step = theirs.step(actions := any_legal(step.mask, chance))
        assert equal_steps(ours.step(torch.tensor(actions, device=ours.device)), step)


def test_a_mistake_in_the_rules_is_raised_from_a_device(device):
    class Overflows(tg.Rules):
        seats, hand_size, deck = 2, 2, tg.deck("A")
        seen: int = tg.public(range(3))

        def on_play(self, card):
            self.seen += 1

        def score(self, seat):
            return self.tricks[seat]

    with pytest.raises(tg.RulesError, match=r"self\.seen is out of its range"):
        tg.simulate(Overflows, "random", 5, device=device)


def test_packed_tensors_hold_what_packed_arrays_do(device):
    ours, theirs = tg.Batch("euchre", 37, device=device, packed=True), tg.Batch("euchre", 37, packed=True)
    out, step = ours.reset(), theirs.reset()
    for _ in range(40):
        assert equal_steps(out, step) and equal(tg.unpack(out.obs, "euchre"), tg.unpack(step.obs, "euchre"))
        ours.step(step.mask.argmax(1), out=out)
        step = theirs.step(step.mask.argmax(1))
    assert equal(ours.observe(2), theirs.observe(2))


@pytest.mark.exhaustive
def test_features_on_a_device_are_those_of_the_processor(device):
    ours, theirs = tg.Batch("euchre", 37, device=device, features=True), tg.Batch("euchre", 37, features=True)
    out, step, chance = ours.reset(), theirs.reset(), np.random.default_rng(0)
    for _ in range(40):
        assert equal_steps(out, step)
        actions = any_legal(step.mask, chance)
        out, step = ours.step(actions), theirs.step(actions)
    assert equal(ours.members(), theirs.members())


def test_rows_and_copies_work_as_under_numpy(device):
    tables = list(positions(GAMES[0], 9))
    ours, theirs = tg.Batch.of(tables, False, device=device), tg.Batch.of(tables, False)
    rows = torch.tensor([True, False, True] * 3, device=ours.device)
    assert (
        equal_steps(ours[rows].current(), theirs[rows.numpy(force=True)].current()) and len(ours[[]].current().obs) == 0
    )
    for source in (ours, theirs):
        ours[[0, 3, 0]], theirs[[0, 3, 0]] = source[4:7], theirs[4:7]
    assert str(ours.table(0)) == str(tables[6]) and equal(ours.play_out("heuristic"), theirs.play_out("heuristic"))
    assert np.array_equal(ours.views().history(), theirs.views().history())
    twins, out = [ours.copy(), copy.deepcopy(ours), pickle.loads(pickle.dumps(ours)), ours], ours.current()
    for _ in range(30):
        actions = theirs.current().mask.argmax(1)
        step = theirs.step(actions)
        assert all(twin.step(actions, out=out) is out and equal_steps(out, step) for twin in twins)


def test_an_illegal_action_raises_and_changes_no_table(device):
    batch = tg.Batch("euchre", 5, device=device)
    before = [array.numpy(force=True) for array in batch.reset()]
    for actions, cause in (
        ([24, 24, 0, 24, 1], "table 2: .*legal: pass, order"),
        ([24, 24, 24, 24, 2**40 + 24], "table 4: action .* is out of range"),
        ([24.0] * 5, "integers"),
        ([24] * 4, r"shape \(5,\)"),
    ):
        with pytest.raises(ValueError, match=cause):
            batch.step(torch.tensor(actions, device=batch.device))
    out = batch.current()
    for bad in (out._replace(obs=out.obs[:2]), out._replace(seat=out.seat.int()), out._replace(obs=before[0])):
        with pytest.raises(ValueError, match=r"out\."):
            batch.step([24] * 5, out=bad)
    assert equal_steps(batch.current(), before)


@pytest.mark.parametrize("seats", [None, [None, "heuristic", None, "heuristic"]])
@pytest.mark.parametrize(
    ("action", "name"), [(26, "clubs"), (-5, "a number out of range"), (2**40, "a number out of range")]
)
def test_without_waiting_an_illegal_action_stops_its_own_table_and_is_reported_later(device, seats, action, name):
    batch, twin = tg.Batch("euchre", 3, seats=seats, device=device), tg.Batch("euchre", 3, seats=seats)
    before, _ = twin.reset(), batch.reset()
    good = before.mask.argmax(1)
    after, given = twin.step(good), torch.tensor([good[0], action, good[2]], device=batch.device)
    step = batch.step(given, wait=False)
    assert equal(step.obs, np.array([after.obs[0], before.obs[1], after.obs[2]])) and given[1] == action
    for report in (batch.copy().check, lambda: batch.step(step.mask.byte().argmax(1))):
        with pytest.raises(tg.IllegalAction, match=f"table 1 was given {name} in an earlier step"):
            report()
    batch.check()


def test_what_a_gpu_cannot_do_is_refused_by_name(monkeypatch):
    for name, cause in (
        ("cuda:64", "cannot be used"),
        ("mps", "device must be"),
        ("abacus", "device must be"),
        (0, "device must be"),
    ):
        with pytest.raises(ValueError, match=cause):
            tg.Batch("euchre", device=name)
    monkeypatch.setattr(tensors, "torch_device", lambda game, name: StandIn(game))
    for spec, name in (
        ("policy", "policy"),
        (lambda obs, mask: mask.argmax(1), "<lambda>"),
        (tg.Population(["random"]), "population of 1"),
    ):
        with pytest.raises(ValueError, match=f"{name} cannot play on"):
            tg.simulate("euchre", spec, device=STAND_IN)

    with pytest.raises(ValueError, match="stand-in cannot play on"):
        tg.simulate(Whist, "heuristic", device=STAND_IN)

    def no_memory(*_, **__):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(torch, "empty", no_memory)
    with pytest.raises(ValueError, match="too little free memory for 4,096 tables"):
        tg.Batch("euchre", device=STAND_IN)


READS = [(name, False) for name in ("obs", "mask", "further_features", "traits", "own_hidden")]


def decisions(name, device):
    """All that the learner's tables show over 50 moves. Euchre's stand for the features, which have one encoder."""
    opponents = Opponents(Settings(game=name, vary=0.5, coached=0.3, heuristic_tables=0.5, match_play=True))
    chance, place, shown = np.random.default_rng(0), device_for(opponents.game, device), []
    by_features = name == "euchre"
    reads = READS + [(each, True) for each in ("features", "mask", "history", "hidden") if by_features]
    tables = LockstepTables(opponents, place, 33, chance)
    turn = tables.begin()
    for _ in range(50):
        inputs = Inputs(place, tables.records)
        shown += [array.numpy(force=True).copy() for array in turn]
        shown += [inputs.get(*read, torch.device("cpu")).numpy().copy() for read in reads]
        turn = tables.move(inputs.to_actions(torch.tensor(chance.integers(0, 70, 33), device=place.name), by_features))
    return shown


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ANY_NAMES)
def test_the_learner_is_shown_the_same_decisions(name, device):
    assert same(decisions(name, device), decisions(name, "cpu"))


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ANY_NAMES)
def test_every_kernel_assembles_and_calls_nothing_outside_itself(name, monkeypatch, tmp_path):
    if not (found := importlib.util.find_spec("nvidia") and importlib.util.find_spec("nvidia.cuda_nvcc")):
        pytest.skip("ptxas is not installed")
    monkeypatch.setattr(tensors, "torch_device", lambda game, name: StandIn(game))
    batch = tg.Batch(name, 2, seats=[None, *["heuristic"] * (tg.Game(name).num_seats - 1)], device=STAND_IN)
    batch.step(batch.reset().mask.byte().argmax(1))
    batch.hidden(), batch.observe(0), [tg.simulate(name, spec, 1, device=STAND_IN) for spec in ("random", "heuristic")]
    decisions(name, STAND_IN)
    kernels = [(function, kinds) for game, function, kinds in USED if game == name]
    assert len({function for function, _ in kernels}) == (18 if name == "euchre" else 14)
    for function, kinds in kernels:
        (tmp_path / "kernel.ptx").write_bytes(code := ptx.for_nvidia(function, kinds, name.capitalize()))
        assert b".entry trickgym_function(" in code and not re.search(rb"\.extern|\bcall\b", code), function
        if function.__name__ == "seed_tables":  # it does little but copy a record
            assert not re.search(rb"\b(ld|st)\.\S*[bus]8\b", code)
        ptxas = Path(found.submodule_search_locations[0], "bin", "ptxas")
        subprocess.run([ptxas, "-arch=sm_90", "-O1", "kernel.ptx"], cwd=tmp_path, check=True)


@pytest.mark.gpu
def test_a_cuda_graph_replays_steps_on_a_side_stream():
    batch, twin = tg.Batch("euchre", 1000, device="cuda"), tg.Batch("euchre", 1000)
    out, step, graph = batch.reset(), twin.reset(), torch.cuda.CUDAGraph()
    batch.step(out.mask.byte().argmax(1), out=out, wait=False)  # loads the kernels
    with torch.cuda.graph(graph):
        batch.step(out.mask.byte().argmax(1), out=out, wait=False)
    for _ in range(50):
        graph.replay()
    for _ in range(51):
        step = twin.step(step.mask.argmax(1))
    batch.check()
    assert equal_steps(out, step)
