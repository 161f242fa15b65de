"""A setting that only a constructor reads cannot be assigned, and an iterator is never silently empty."""

import os
import threading

import gymnasium
import pettingzoo
import pytest

import trickgym as tg
from tests.helpers import FIXTURES

MAKERS = {
    "seats restart packed seed": lambda: tg.Batch("euchre", 2),
    "opponents seat skip_forced on_illegal dtype": lambda: gymnasium.make("trickgym/Euchre-v0"),
    "autoreset_mode threads": lambda: gymnasium.make_vec("trickgym/Euchre-v0", 2),
    "dtype record": lambda: pettingzoo.make("aec", "trickgym/euchre-v0"),
    "temperature seed": lambda: tg.agent("policy", "euchre"),
    "worlds rollout": lambda: tg.agent("search", "euchre"),
}


@pytest.mark.parametrize("names", MAKERS)
def test_assigning_a_setting_that_would_do_nothing_is_refused(names):
    made = MAKERS[names]()
    for name in names.split():
        with pytest.raises(AttributeError, match=name):
            setattr(made, name, 1)


def test_assigning_a_render_mode_works():
    env = gymnasium.make("trickgym/Euchre-v0")
    env.reset(seed=0)
    env.render_mode = "ansi"
    assert env.render().startswith("euchre hand 1")


def test_each_pass_over_a_dataset_gives_all_of_it():
    data = tg.dataset("euchre", hands=2500)
    first = next(data)
    rest, whole = [chunk.action.tolist() for chunk in data], [chunk.action.tolist() for chunk in data]
    assert len(whole) == 3 and whole == [first.action.tolist(), *rest]


def test_each_pass_over_a_file_of_records_gives_all_of_it():
    matches = tg.read_records(FIXTURES / "records-v1.jsonl")
    assert [len(list(matches)) for _ in range(2)] == [4, 4]


@pytest.mark.posix
def test_a_second_pass_over_a_pipe_is_refused(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[(FIXTURES / "records-v1.jsonl").read_bytes()], daemon=True).start()
    matches = tg.read_records(pipe)
    assert len(list(matches)) == 4
    with pytest.raises(ValueError, match="only once"):
        list(matches)
