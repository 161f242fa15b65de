"""What 0.3.0 stored of Hearts, Spades and a user's game still loads, and plays on as it did there."""

import json
import pickle

import pytest

import trickgym as tg
from tests import released, released_kit
from tests.helpers import FIXTURES
from tests.test_released_files import expected, played_on, stored, unpacked
from trickgym.agents.networks import checkpoint

pytestmark = pytest.mark.slow

RELEASE = "0.3.0"
EXPECTED = json.loads((FIXTURES / RELEASE / "expected.json").read_text())


def plays_alike(agent, key):
    (features, chances), wanted = released_kit.chances(agent), EXPECTED[f"folder {key}"]
    return [features, chances] == [wanted[0], [pytest.approx(each, abs=1e-5) for each in wanted[1]]]


def cases(names, repeats):
    """Those that only repeat another, and are slow to compile, are left to `make exhaustive`."""
    return [pytest.param(name, marks=pytest.mark.exhaustive if name in repeats else ()) for name in names]


PICKLED = [key for key in EXPECTED if not key.startswith(("folder", "saved", "record"))]


@pytest.mark.parametrize("key", cases(PICKLED, ["agent nap search", "one_seat nap"]))
def test_pickles_play_on_alike_and_can_be_pickled_again(key):
    again = pickle.loads(pickle.dumps(stored(RELEASE)[key]))
    played = played_on(key, stored(RELEASE)[key])
    assert played == played_on(key, again)
    if key != "agent nap search":  # it samples other deals now
        assert played == expected(EXPECTED, key)


def test_records_read_alike():
    read = {
        f"record {m.game.name}": played_on("match", m) for m in tg.read_records(FIXTURES / RELEASE / "records.jsonl")
    }
    assert len(read) == 3 and read == {key: EXPECTED[key] for key in read}


@pytest.mark.parametrize("name", released_kit.GAMES)
def test_a_runs_checkpoint_plays_alike(tmp_path, name):
    folder = unpacked(RELEASE, f"run-{name}", tmp_path)
    assert plays_alike(tg.agent(folder, released_kit.GAMES[name][0]), f"run-{name}")
    assert checkpoint.load(folder / "resume.safetensors").game.name == name


@pytest.mark.parametrize("name", cases(released_kit.GAMES, ["hearts", "spades"]))
def test_a_run_resumes(tmp_path, name):
    folder = unpacked(RELEASE, f"run-{name}", tmp_path)
    before = checkpoint.load(folder / "resume.safetensors")
    tg.learn(released_kit.GAMES[name][0], folder, resume=True, steps=128)
    after = checkpoint.load(folder / "resume.safetensors")
    assert [after.notes["curve"][0][:7]] == before.notes["curve"] and len(after.notes["curve"]) == 2


@pytest.mark.parametrize("name", cases(released_kit.MODULES, ["module-nap"]))
def test_a_run_of_a_module_that_reads_features_plays_alike_and_resumes(tmp_path, name):
    game = released_kit.MODULES[name]
    agent = tg.learn(game, unpacked(RELEASE, name, tmp_path), network=released_kit.FeatureNet, resume=True)
    assert plays_alike(agent, name)
    told = []
    tg.learn(game, tmp_path, told.append, released_kit.FeatureNet, resume=True, steps=192)
    assert [figures["steps"] for figures in told] == [192]


def test_saved_tables_open_whole_and_play_on_alike(tmp_path):
    client = released_kit.serving(unpacked(RELEASE, "tables", tmp_path))
    keys = [path.stem.removeprefix("table-") for path in tmp_path.iterdir()]
    assert len(keys) == 3
    for key in keys:
        assert released.play_saved_table(client, key) == EXPECTED[f"saved {key}"]
