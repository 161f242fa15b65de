"""Each function's translation is kept, and used again only while it still holds."""

import itertools
import os
import subprocess
import sys
import types

import numpy as np
import pytest

from trickgym.envs.core.state import State
from trickgym.envs.jit import cache, frontend
from trickgym.envs.jit.compile import Entry, kernel
from trickgym.envs.jit.record import Array

pytestmark = pytest.mark.slow

PROGRAM = """
import types
from typing import NamedTuple
import numpy as np
from trickgym.envs.jit.bits import count, first, last
from trickgym.envs.jit.compile import Entry, generic, implements, kernel, routine
from trickgym.envs.jit.record import Array, Record, Small, Word

STAKE = 2
TABLE = np.array([10, 20])
other_file = types.ModuleType("other_file")
other_file.BONUS = 100

class Pair(NamedTuple):
    low: int
    high: int

PAIR = Pair(low=1, high=3)

class Hand(Record):
    cards: Word
    bid: Small
    won: Small
    edition_1: Small

@kernel
def innermost(cards):
    '''Words.'''
    return count(cards) * STAKE

@routine
def helper(t):
    return innermost(t.cards) + TABLE[1] + other_file.BONUS

@kernel
def top(pair):
    return pair.high

@generic
def penalty(t): ...

@implements(penalty, Hand)
def _penalty(t):
    return 1000 * t.bid

@Entry
def score(hands: Array) -> int:
    return int(2 * (helper(hands[0]) + top(PAIR) + penalty(hands[0])))
"""
_numbers = itertools.count()


@pytest.fixture
def run(tmp_path, monkeypatch):
    """A program's result, as a new process would get it, and the functions that had to be translated."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    translated = []
    typed = frontend.typed
    monkeypatch.setattr(
        frontend, "typed", lambda function, *more: translated.append(function.__name__) or typed(function, *more)
    )

    def run(source):
        module = types.ModuleType("program")
        monkeypatch.setitem(sys.modules, "program", module)
        exec(compile(source, f"<program {next(_numbers)}>", "exec"), vars(module))
        hands = np.zeros(1, module.Hand.dtype)
        hands["cards"], hands["bid"], hands["won"] = 0b11000, 5, 7
        translated.clear()
        return module.score[module.Hand](hands) / 2, set(translated)

    return run


@pytest.mark.parametrize(
    ("edits", "result", "anew"),
    [
        ({"Words.": "Other words.\n\n"}, 5127, set()),
        ({"count(cards) *": "count(cards) + 1 +"}, 5128, {"innermost"}),
        ({"return innermost(t.cards) +": "return innermost(t.cards) -"}, 5087, {"helper"}),
        ({"STAKE = 2": "STAKE = 3"}, 5129, {"innermost"}),
        ({"STAKE = 2": "STAKE = 0.25"}, 5123.5, {"innermost", "helper", "score"}),  # it changes what each returns
        ({"[10, 20]": "[10, 21]"}, 5128, {"helper"}),
        ({"BONUS = 100": "BONUS = 200"}, 5227, {"helper"}),
        ({"import count, first, last": "import last as count"}, 5131, {"innermost"}),
        ({"low: int\n    high: int": "high: int\n    low: int"}, 5127, {"top", "score"}),
        ({"bid: Small\n    won: Small": "won: Small\n    bid: Small"}, 5127, {"helper", "_penalty", "score"}),
        ({"bid: Small": "bid: Word"}, 5127, {"helper", "_penalty", "score"}),
        ({"edition_1": "edition_2", "1000 * t.bid": "1000 * t.won"}, 7127, {"_penalty"}),
    ],
)
def test_an_edit_takes_effect_and_translates_only_what_it_touches(run, edits, result, anew):
    assert run(PROGRAM) == (5127, {"innermost", "helper", "top", "_penalty", "score"})
    edited = PROGRAM
    for old, new in edits.items():
        assert old in edited
        edited = edited.replace(old, new)
    assert run(edited) == (result, anew)
    assert run(PROGRAM) == (5127, set())


@pytest.mark.parametrize("spoil", [lambda path: path.chmod(0o666), lambda path: os.truncate(path, 99)])
@pytest.mark.posix
def test_a_piece_that_is_damaged_or_that_another_user_could_have_written_is_made_again(run, tmp_path, spoil):
    first = run(PROGRAM)
    for path in tmp_path.rglob("*.piece"):
        spoil(path)
    assert run(PROGRAM) == first


def test_the_oldest_pieces_go_once_there_are_too_many(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "_MOST_PIECES", 4)
    for number in range(6):
        monkeypatch.setattr(cache, "_trimmed", set())
        cache.piece(f"key{number}", lambda: b"code")
        os.utime(next(tmp_path.rglob(f"*key{number}*")), (number, number))
    assert sorted(path.name.split(".")[1] for path in tmp_path.rglob("*.piece")) == ["key2", "key3", "key4", "key5"]


WAITING = """
import sys
from trickgym.envs.jit import cache, target
target.LISTENERS.append(lambda: print("compiling", flush=True))
def make():
    print("making", flush=True)
    return input().encode()
print(cache.cached(cache.piece, "label", None, make).decode())
"""


@pytest.mark.posix
def test_of_two_processes_that_want_the_same_code_only_one_makes_it(tmp_path):
    def start():
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-c", WAITING], env=variables, text=True, **pipes)

    first = start()
    assert [first.stdout.readline(), first.stdout.readline()] == ["compiling\n", "making\n"]
    second = start()
    assert second.stdout.readline() == "compiling\n"
    assert (first.communicate("ours\n")[0], second.communicate("theirs\n")[0]) == ("ours\n", "ours\n")


@pytest.mark.posix
def test_a_program_at_a_terminal_is_told_once_that_it_is_compiling():
    program = "from trickgym.envs.jit.target import compiling\nfor _ in 'ab':\n    with compiling(): pass"
    reader, terminal = os.openpty()
    subprocess.run([sys.executable, "-c", program], stderr=terminal, check=True)
    assert os.read(reader, 1000).count(b"Compiling") == 1
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stderr == b""


def test_one_function_may_be_called_under_two_names(run):
    twice = PROGRAM.replace("penalty(hands[0])", "penalty(hands[0]) + _penalty(hands[0])")
    assert run(twice)[0] == 10127


@kernel
def _sum_of(numbers):
    total = 0
    for place in range(len(numbers)):
        total += numbers[place] * (place + 1)
    return total


def _picking(rows: Array, out: Array, a: int, b: int, step: int):
    out[:] = 0
    for number in range(a, b, step):
        out[0] = out[0] * 3 + number
    row = max(min(a, 2), -3)
    out[1] = _sum_of(rows[1][a:b])
    out[2] = _sum_of(rows[row, b:])
    out[3] = rows[row, -1] ** 2 + min(a, b, 1) + int(a < b)
    rows[a:b] = step
    rows[0, :a] = 9


def test_ranges_indices_and_slices_mean_what_they_do_in_python():
    compiled = Entry(_picking)[State]
    for numbers in itertools.product(range(-7, 8), range(-7, 8), (-2, -1, 1, 3)):
        ours, theirs = ((np.arange(15).reshape(3, 5), np.ones(4, np.int64)) for _ in range(2))
        compiled(*ours, *numbers)
        _picking(*theirs, *numbers)
        assert all(map(np.array_equal, ours, theirs)), numbers
