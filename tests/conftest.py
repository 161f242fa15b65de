import gc
import json
import random
import sys
from typing import NamedTuple

import numpy as np
import pytest

from trickgym import cli


class Printed(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def mistake(self):
        """The one line that a user's mistake prints."""
        lines = [line for line in self.err.splitlines() if not line.startswith("Compiling")]
        assert (self.status, self.out, len(lines)) == (2, "", 1), self
        return lines[0]


@pytest.fixture
def trickgym(capsys, monkeypatch):
    """Runs the command line in this process. The first argument is split at spaces."""

    def run(words, *more):
        if words.startswith("train"):
            monkeypatch.setattr("trickgym.train.run.FINAL_DEALS", 1500)
        capsys.readouterr()
        return Printed(cli.run([*words.split(), *map(str, more)]), *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def repeatable_chance(request, monkeypatch):
    """A test that names no seed still gets the same deals, random moves and fresh weights in every run."""
    entropy = random.Random(request.node.name).getrandbits
    monkeypatch.setattr("secrets.randbits", entropy)
    monkeypatch.setattr("numpy.random.bit_generator.randbits", entropy)  # as Gymnasium's spaces are seeded
    random.seed(0)
    np.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix") and sys.platform == "win32":
        pytest.skip("Windows has no such thing")
    if item.get_closest_marker("gpu") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no GPU")


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all of torch again
    gc.set_threshold(50_000)
