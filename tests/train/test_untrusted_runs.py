"""Opening or resuming a run's folder runs no code that the caller did not name."""

import base64
import json
import pickle
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

import trickgym as tg
from tests.helpers import FIXTURES
from trickgym.agents.networks import checkpoint

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::trickgym.NeverBids")]


class Marker:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def unpacked(name, folder):
    with tarfile.open(FIXTURES / "0.2.0" / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def marked_model(tmp_path):
    """The recipe's own model, with one more pickle in it."""
    with zipfile.ZipFile(unpacked("sb3", tmp_path / "sb3") / "model.zip") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    extra = {":serialized:": base64.b64encode(pickle.dumps(Marker(tmp_path / "ran"))).decode()}
    parts["data"] = json.dumps(json.loads(parts["data"]) | {"extra": extra})
    with zipfile.ZipFile(tmp_path / "sb3" / "model.zip", "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return tmp_path / "sb3" / "model.zip"


def test_a_model_in_a_folder_is_unpickled_only_if_it_is_named(marked_model, tmp_path):
    run = unpacked("run", tmp_path / "run")
    (run / "model.zip").write_bytes(marked_model.read_bytes())
    ours = tg.simulate("euchre", tg.agent(run, "euchre"), 50)
    recipes = tg.simulate("euchre", tg.agent(marked_model.parent, "euchre"), 50)
    assert not (tmp_path / "ran").exists()
    assert (ours == tg.simulate("euchre", run / "policy.safetensors", 50)).all()
    assert (recipes == tg.simulate("euchre", marked_model, 50)).all() and (tmp_path / "ran").exists()


@pytest.fixture
def marked_module(tmp_path, monkeypatch):
    (tmp_path / "marked.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\nplayer = 'random'\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield "python:marked.player"
    sys.modules.pop("marked", None)


def run_against(spec, folder):
    saved = checkpoint.load(unpacked("run", folder) / "resume.safetensors")
    saved.notes["settings"]["against"] = spec
    checkpoint.save(folder / "resume.safetensors", saved)
    return folder


@pytest.mark.parametrize("spec", ["{module}", "search:rollout={module}", "{model}", "expert:network={model}"])
def test_resuming_runs_nothing_that_only_the_folder_names(spec, marked_module, marked_model, tmp_path):
    run = run_against(spec.format(module=marked_module, model=marked_model), tmp_path / "run")
    with pytest.raises(ValueError, match="give against yourself"):
        tg.learn("euchre", run, resume=True)
    assert not (tmp_path / "ran").exists()


def test_a_caller_who_names_the_opponent_again_can_resume(marked_module, tmp_path):
    tg.learn("euchre", run_against(marked_module, tmp_path / "run"), resume=True, against=marked_module)
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("setting", ["against", "start"])
def test_a_settings_file_runs_no_code(setting, trickgym, marked_module, tmp_path):
    (tmp_path / "settings.toml").write_text(f'{setting} = "{marked_module}"\nsteps = 1')
    printed = trickgym(f"train euchre --out {tmp_path / 'run'} --config", tmp_path / "settings.toml")
    assert not (tmp_path / "ran").exists() and f"give {setting} yourself" in printed.mistake()
