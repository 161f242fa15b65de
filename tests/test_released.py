"""What each release stored still loads, and plays on as it did there."""

import json
import lzma
import pickle
import tarfile

import numpy as np
import pytest

import trickgym as tg
from tests import released
from tests.helpers import FIXTURES
from trickgym.agents.networks import checkpoint
from trickgym.envs.batch import records_of
from trickgym.envs.jit.record import upgraded

pytestmark = pytest.mark.slow

FOLDER = FIXTURES / "0.1.0"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
# These hold a player whose rules of thumb have since been improved, so they make other moves.
IMPROVED = [f"agent {name} {spec}" for name in ("euchre", "scrunch") for spec in ("heuristic", "search:worlds=4")]
IMPROVED += ["agent euchre expert:worlds=2,network=run", "one_seat vector"]
PUBLIC = """Agent Batch Game IllegalAction Match NeverBids RecordError RecordWarning Result Step Table View agent
evaluate read_records sb3_vec_env simulate solve to_arrays write_records"""


@pytest.fixture(scope="module")
def stored():
    return pickle.loads(lzma.decompress((FOLDER / "objects.pickle.xz").read_bytes()))


def played_on(key, value):
    return json.loads(json.dumps(released.play_on(key, value)))


@pytest.mark.parametrize("key", sorted(EXPECTED.keys() - {"agent run"}))
def test_pickles_play_on_alike_and_can_be_pickled_again(stored, key):
    again = pickle.loads(pickle.dumps(stored[key]))
    played = played_on(key, stored[key])
    assert played == played_on(key, again)
    if key not in IMPROVED:
        assert played == EXPECTED[key]
    elif key.startswith("agent") and "network=" not in key:  # it plays as the same agent made today
        fresh = tg.agent(again.name, again.game, seed=3)
        played_on(key, fresh)
        assert played == played_on(key, fresh)


def test_a_run_folder_plays_alike_and_resumes(trickgym, tmp_path):
    with tarfile.open(FOLDER / "run.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    assert played_on("agent", tg.agent(tmp_path, "euchre")) == EXPECTED["agent run"]
    before = checkpoint.load(tmp_path / "resume.safetensors")
    assert trickgym("train euchre --resume --steps 128 --json --out", tmp_path).json()["steps"] == 128
    after = checkpoint.load(tmp_path / "resume.safetensors")
    assert after.notes["curve"][:1] == before.notes["curve"] and after.tensors.keys() >= before.tensors.keys()
    assert [after.tensors[f"{net}_optimizer.steps"] for net in ("policy", "critic")] == [1, 2]


def test_every_public_name_is_still_there():
    assert set(PUBLIC.split()) <= set(tg.__all__) <= set(vars(tg))


def test_a_record_of_an_older_layout_is_copied_field_by_field():
    blank = np.array([(5, [7, 7, 7], 9)], [("added", "i8"), ("grown", "i2", 3), ("kept", "i1")])
    older = np.array([(1, [2, 3], 4)] * 2, [("kept", "i1"), ("grown", "i1", 2), ("dropped", "i1")])
    assert np.array_equal(upgraded(older, blank), np.array([(5, [2, 3, 7], 1)] * 2, blank.dtype))


def test_a_batch_pickled_with_a_shorter_record_plays_on():
    batch, twin = tg.Batch("euchre", 4), tg.Batch.__new__(tg.Batch)
    step, state, records = batch.reset(), batch.__getstate__(), records_of(batch)
    names = [name for name in reversed(records.dtype.names) if name != "target"]
    state["_tables"] = records[names].astype([(name, records.dtype[name]) for name in names])
    twin.__setstate__(state)
    assert np.array_equal(twin.step(step.mask.argmax(1)).obs, batch.step(step.mask.argmax(1)).obs)
