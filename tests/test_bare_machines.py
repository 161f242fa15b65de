"""Machines that lack a home folder, or locks on files."""

import errno
import os

import pytest

import trickgym as tg
from trickgym.envs.jit import cache
from trickgym.envs.support.errors import SetupError

fcntl = pytest.importorskip("fcntl")
pwd = pytest.importorskip("pwd")


@pytest.fixture
def homeless(monkeypatch):
    """As in a container that is run under an arbitrary user's number."""
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)


def test_without_a_home_compiled_code_is_kept_beside_its_source(homeless, tmp_path):
    assert list(cache._folders(tmp_path / "game.py")) == [tmp_path / "__pycache__"]


def test_without_a_home_the_table_asks_where_to_keep_its_games(homeless, trickgym):
    pytest.importorskip("uvicorn")
    assert "--saves" in trickgym("play euchre --opponents random --no-browser --port 0").mistake()


def test_without_locks_adding_records_is_refused_with_the_reason(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    monkeypatch.setattr(fcntl, "flock", refuse)
    with pytest.raises(SetupError, match=r"games\.jsonl.*file system that has locks"):
        tg.write_records(tmp_path / "games.jsonl", tg.Table("euchre"), append=True)
