"""What each release stored still loads, and plays on as it did there."""

import functools
import io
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
from trickgym.envs.batches.batch import records_of
from trickgym.envs.jit.record import upgraded

pytestmark = pytest.mark.slow

RELEASES = ("0.1.0", "0.2.0")
EXPECTED = {release: json.loads((FIXTURES / release / "expected.json").read_text()) for release in RELEASES}
PICKLED = [
    (release, key) for release in RELEASES for key in EXPECTED[release] if not key.startswith(("folder", "saved"))
]
# These hold a player that has been improved since that release, or one that samples other deals.
IMPROVED = {"0.2.0": ["agent sheepshead search:worlds=4", "agent scrunch search:worlds=4", "one_seat single"]}
IMPROVED["0.2.0"] += ["agent euchre search:worlds=4", "agent euchre expert:worlds=2,network=run", "agent bulk"]
IMPROVED["0.1.0"] = [*IMPROVED["0.2.0"], "agent euchre heuristic", "agent scrunch heuristic", "one_seat vector"]
PUBLIC = """Agent Batch Game IllegalAction Match NeverBids RecordError RecordWarning Result Step Table View agent
evaluate read_records sb3_vec_env simulate solve to_arrays write_records"""


@functools.cache
def stored(release):
    return pickle.loads(lzma.decompress((FIXTURES / release / "objects.pickle.xz").read_bytes()))


def unpacked(release, name, folder):
    with tarfile.open(FIXTURES / release / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def expected(figures, key):
    """A seeded sample may differ from a release's, but must look like its view."""
    return [*figures[key][:2], True] if key.split()[0] == "view" else figures[key]


def played_on(key, value):
    return json.loads(json.dumps(released.play_on(key, value)))


@pytest.mark.parametrize(("release", "key"), PICKLED)
def test_pickles_play_on_alike_and_can_be_pickled_again(release, key):
    again = pickle.loads(pickle.dumps(stored(release)[key]))
    played = played_on(key, stored(release)[key])
    assert played == played_on(key, again)
    if key not in IMPROVED[release]:
        assert played == expected(EXPECTED[release], key)
    elif release == "0.1.0" and key.startswith("agent") and "network=" not in key:  # 0.2.0 stored the same one
        assert played == played_on(key, stored.__wrapped__("0.2.0")[key])


@pytest.mark.parametrize("release", RELEASES)
def test_a_run_folder_plays_alike_and_resumes(trickgym, tmp_path, release):
    unpacked(release, "run", tmp_path)
    assert played_on("agent", tg.agent(tmp_path, "euchre")) == EXPECTED[release]["folder run"]
    before = checkpoint.load(tmp_path / "resume.safetensors")
    assert trickgym("train euchre --resume --steps 128 --json --out", tmp_path).json()["steps"] == 128
    after = checkpoint.load(tmp_path / "resume.safetensors")
    assert [after.notes["curve"][0][:6]] == before.notes["curve"]
    assert after.tensors.keys() >= {name.replace(".inputs.", ".") for name in before.tensors if ".outputs." not in name}
    assert [after.tensors[f"{net}_optimizer.steps"] for net in ("policy", "critic")] == [1, 2]


def test_a_folder_of_the_maskable_ppo_recipe_plays_alike(tmp_path):
    agent = tg.agent(unpacked("0.2.0", "sb3", tmp_path), "euchre")
    assert played_on("agent", agent) == EXPECTED["0.2.0"]["folder sb3"]


@pytest.mark.parametrize(("name", "network"), [("module", released.Net), ("compiled", released.compiled_net)])
def test_a_run_of_a_users_module_plays_alike_and_resumes(tmp_path, name, network):
    agent = tg.learn("euchre", unpacked("0.2.0", name, tmp_path), network=network, resume=True)
    assert played_on("agent", agent) == EXPECTED["0.2.0"]["folder module"]
    told = []
    tg.learn("euchre", tmp_path, told.append, network, resume=True, steps=192)
    assert [figures["steps"] for figures in told] == [192]


@pytest.mark.parametrize("release", RELEASES)
def test_a_runs_settings_file_is_still_a_config(trickgym, tmp_path, release):
    config = unpacked(release, "run", tmp_path) / "settings.toml"
    assert trickgym(f"train euchre --config {config} --json --out", tmp_path / "again").json()["steps"] == 64


def test_saved_tables_open_whole_and_play_on_alike(tmp_path):
    client = released.serving(unpacked("0.2.0", "tables", tmp_path))
    keys = [path.stem.removeprefix("table-") for path in tmp_path.iterdir()]
    assert len(keys) == 3
    for key in keys:
        (opened, later), expected = released.play_saved_table(client, key), EXPECTED["0.2.0"][f"saved {key}"]
        assert opened == expected[0] and later[:5] == expected[1][:5]
        if client.get(f"/api/tables/{key}").json()["game"] != "scrunch":  # whose network is a newer one
            assert later == expected[1]


def test_no_pickle_holds_the_name_of_a_private_attribute():
    class Watcher(pickle.Pickler):
        def reducer_override(self, value):
            if type(value).__module__.startswith("trickgym.") and not isinstance(value, type):
                _, _, state, *_ = *value.__reduce_ex__(5), None
                parts = state if isinstance(state, tuple) else [state]
                names = {name for part in parts if isinstance(part, dict) for name in part}
                seen.setdefault(type(value).__name__, set()).update(names)
            return NotImplemented

    seen = {}
    Watcher(io.BytesIO()).dump(stored("0.2.0"))
    private = {name for names in seen.values() for name in names if name.startswith("_")}
    of_base_classes = {
        "_np_random",
        "_np_random_seed",
        "_seeds",
        "_options",
        "_cumulative_rewards",
        "_skip_agent_selection",
    }
    assert len(seen) > 20 and private <= of_base_classes


def test_a_pickle_from_a_later_release_is_refused():
    version, *state = tg.Table("euchre").__getstate__()
    with pytest.raises(ValueError, match="pickled by a later trickgym"):
        tg.Table.__new__(tg.Table).__setstate__((version + 1, *state))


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
    state[1]["records"] = records[names].astype([(name, records.dtype[name]) for name in names])
    twin.__setstate__(state)
    assert np.array_equal(twin.step(step.mask.argmax(1)).obs, batch.step(step.mask.argmax(1)).obs)


def test_a_pickled_openspiel_game_is_whole():
    assert stored("0.2.0")["spiel_game"].new_initial_state().chance_outcomes() == [(0, 0.5), (1, 0.5)]
