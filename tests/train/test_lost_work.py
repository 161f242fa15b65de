"""Whatever ends a run, the work up to its last whole round is kept."""

import re
import signal
import tempfile

import numpy as np
import pytest
import safetensors.numpy
import torch

import trickgym as tg
from tests.released import Net

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::trickgym.NeverBids")]

TINY = {"steps": 2048, "round_size": 256, "batch_size": 256}


def steps_on_resuming(folder, **given):
    told = []
    tg.learn("euchre", folder, lambda figures: bool(told.append(figures["steps"])), resume=True, **given)
    return told[0] - TINY["round_size"]


def test_a_nan_gradient_under_a_finite_loss_reaches_neither_the_checkpoint_nor_the_module(tmp_path):
    net, rounds = Net(tg.Game("euchre")), []
    net.body.bias.register_hook(lambda gradient: gradient * (torch.nan if len(rounds) == 2 else 1))
    with pytest.raises(ValueError, match="gradient is no longer a number"):
        tg.learn("euchre", tmp_path, rounds.append, lambda game: net, save_seconds=0, **TINY | {"steps": 25_600})
    saved = safetensors.numpy.load_file(tmp_path / "resume.safetensors")
    assert all(np.isfinite(array).all() for array in saved.values())
    assert all(weight.isfinite().all() for weight in net.parameters())
    assert steps_on_resuming(tmp_path, network=Net) == 512


def test_a_callback_that_raises_loses_nothing(tmp_path):
    def callback(figures):
        return 1 / (768 - figures["steps"])

    with pytest.raises(ZeroDivisionError):
        tg.learn("euchre", tmp_path, callback, Net, **TINY)
    assert steps_on_resuming(tmp_path, network=Net) == 768


def interrupt(figures):
    if figures["steps"] == 512:
        signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize(
    ("callback", "error"),
    [(interrupt, KeyboardInterrupt), (lambda figures: 1 / (512 - figures["steps"]), ZeroDivisionError)],
)
def test_a_run_without_a_folder_that_is_cut_short_is_left_where_the_message_says(
    callback, error, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(error):
        tg.learn("euchre", callback=callback, network=Net, **TINY)
    (folder,) = re.findall(r"saved in (\S+)", capsys.readouterr().err)
    assert steps_on_resuming(folder, network=Net) == 512


def test_a_run_without_a_folder_that_ends_or_never_begins_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    tg.learn("euchre", callback=lambda figures: False, network=Net, **TINY)
    with pytest.raises(ValueError, match="unknown setting"):
        tg.learn("euchre", widht=64)
    assert not list(tmp_path.glob("trickgym*"))


def test_only_a_runs_own_leftovers_are_cleared_from_its_folder(tmp_path):
    tg.learn("euchre", tmp_path, lambda figures: False, Net, **TINY)
    ours, theirs = tmp_path / "settings.toml.0123456789ab.partial", tmp_path / "settings.toml.my-edit.partial"
    ours.touch()
    theirs.touch()
    steps_on_resuming(tmp_path, network=Net)
    assert theirs.exists() and not ours.exists()
