"""A run's folder is locked for as long as the run lasts, and no longer."""

import contextlib
import errno
import multiprocessing
import os
import signal

import pytest

from trickgym.envs.support.errors import SetupError
from trickgym.train.folder import claimed

fcntl = pytest.importorskip("fcntl")
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*fork")]


@contextlib.contextmanager
def forked_worker():
    forking = multiprocessing.get_context("fork")
    begun, over = forking.Event(), forking.Event()
    (worker := forking.Process(target=lambda: (begun.set(), over.wait(60)))).start()
    try:
        assert begun.wait(60)
        yield
    finally:
        over.set()
        worker.join()


def test_a_worker_that_a_run_forks_neither_keeps_nor_ends_its_lock(tmp_path):
    with contextlib.ExitStack() as workers:
        with claimed(tmp_path, "euchre"):
            workers.enter_context(forked_worker())
            with pytest.raises(ValueError, match="in use by another run"), claimed(tmp_path, "euchre"):
                pass
        with claimed(tmp_path, "euchre") as again:
            assert again == tmp_path


def test_a_killed_run_lets_go_though_its_worker_lives(tmp_path):
    (begun, tell), (over, hold) = os.pipe(), os.pipe()

    def run():
        with claimed(tmp_path, "euchre"):
            if os.fork():
                os.kill(os.getpid(), signal.SIGKILL)
            os.close(hold)
            os.write(tell, b".")
            os.read(over, 1)
            os._exit(0)

    (process := multiprocessing.get_context("fork").Process(target=run)).start()
    os.close(tell)
    try:
        process.join()
        assert os.read(begun, 1) and process.exitcode == -signal.SIGKILL
        with claimed(tmp_path, "euchre") as again:
            assert again == tmp_path
    finally:
        for end in (begun, over, hold):
            os.close(end)


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks_is_named_with_what_to_do(number, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", refuse)
    with pytest.raises(SetupError, match="file system that has locks") as raised, claimed(tmp_path, "euchre"):
        pass
    assert str(tmp_path) in str(raised.value)
