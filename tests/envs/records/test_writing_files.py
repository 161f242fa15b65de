"""No call or command loses a game that a file held."""

import errno
import json
import os
import signal
import stat
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pettingzoo
import pytest

import trickgym as tg
from tests.helpers import FIXTURES, finish
from trickgym.envs.support.files import write_whole


def game(seed):
    return finish(tg.Table(tg.Game("euchre", episode="hand"), seed))


def deals(path):
    return [match.hands[0].deal for match in tg.read_records(path)]


def deals_of(*seeds):
    return [game(seed).deal for seed in seeds]


@pytest.fixture
def saved(tmp_path):
    tg.write_records(tmp_path / "games.jsonl", [game(0), game(1)])
    return tmp_path / "games.jsonl"


APPENDERS = {
    "write_records": lambda path: tg.write_records(path, game(2), append=True),
    "pettingzoo": lambda path: pettingzoo.make("aec", "trickgym/euchre-v0", record=path),
    "evaluate": lambda path: tg.evaluate("euchre", "random", deals=1, record=path),
}


@pytest.mark.parametrize(
    "resave",
    [
        bytes.strip,
        lambda b: b"\xef\xbb\xbf" + b.replace(b"\n", b"\r\n"),
        lambda b: b.replace(b"\n", b"\r"),
        lambda b: b + b" \n" * 20_000,
    ],
    ids=["no last newline", "Windows", "CR", "blank lines"],
)
def test_appending_keeps_every_game_however_the_file_was_saved(saved, resave):
    saved.write_bytes(resave(saved.read_bytes()))
    tg.write_records(saved, game(2), append=True)
    assert deals(saved) == deals_of(0, 1, 2)


@pytest.mark.parametrize("appender", APPENDERS)
@pytest.mark.parametrize(
    ("resave", "cause"),
    [
        (lambda b: b[:-40], "last line is cut off"),
        (lambda b: b.decode().encode("utf-16"), "UTF-16; save it as UTF-8"),
        (lambda b: b.decode().encode("utf-16-be"), "UTF-16-BE"),
        (lambda b: json.dumps(json.loads(b.splitlines()[0]), indent=1).encode(), "one match to a line"),
        (lambda b: json.dumps(json.loads((FIXTURES / "small.egn").read_text())).encode(), "does not hold our records"),
    ],
    ids=range(5),
)
def test_a_file_that_appending_would_spoil_is_left_as_it_was(saved, appender, resave, cause):
    saved.write_bytes(before := resave(saved.read_bytes()))
    with pytest.raises(tg.RecordError, match=cause):
        APPENDERS[appender](saved)
    assert saved.read_bytes() == before


@pytest.mark.posix
def test_an_append_that_fails_adds_nothing(saved):
    before = saved.read_bytes()
    with pytest.raises(tg.RecordError):
        tg.write_records(saved, [game(2), "a game"], append=True)
    resource = pytest.importorskip("resource")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    table = game(2)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 50, limits[1]))
    try:
        with pytest.raises(OSError, match=os.strerror(errno.EFBIG)):
            tg.write_records(saved, table, append=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert saved.read_bytes() == before


def test_a_file_can_be_appended_to_itself_and_by_many_writers(saved):
    tg.write_records(saved, tg.read_records(saved), append=True)
    assert deals(saved) == deals_of(0, 1, 0, 1)
    saved.write_bytes(saved.read_bytes().strip())
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda table: tg.write_records(saved, [table] * 20, append=True), [game(2)] * 8))
    assert deals(saved) == deals_of(0, 1, 0, 1) + deals_of(2) * 160


@pytest.mark.parametrize(
    "damage",
    [
        lambda a, b: a + a[:90] + b"\n" * 200 + b,
        lambda a, b: a + a[:90] + b.strip(),
        lambda a, b: a + a[:90] + b"\0" * 500 + b.strip(),
        lambda a, b: a.decode().encode("utf-16") + b,
        lambda a, b: a.decode().encode("utf-16") + b + b" ",
    ],
    ids=range(5),
)
def test_damage_before_a_good_game_is_an_error_and_not_a_cut_last_line(saved, damage):
    saved.write_bytes(damage(*saved.read_bytes().splitlines(keepends=True)))
    with pytest.raises(tg.RecordError, match=r"games\.jsonl"):
        deals(saved)


@pytest.mark.filterwarnings("ignore::trickgym.RecordWarning")
def test_a_last_line_cut_at_any_byte_costs_only_itself(saved):
    first, second = saved.read_bytes().splitlines(keepends=True)
    second, expected = second.replace(b'"hands"', '"about":{"a":"\\u00e9é"},"hands"'.encode(), 1), deals_of(0)
    for cut in range(1, len(second) - 1):
        saved.write_bytes(first + second[:cut])
        assert deals(saved) == expected


@pytest.mark.posix
def test_commands_do_not_overwrite_their_input(trickgym, saved, monkeypatch):
    monkeypatch.chdir(saved.parent)
    before = saved.read_bytes()
    saved.with_name("link").symlink_to(saved)
    saved.with_name("hard").hardlink_to(saved)
    for target in ("./games.jsonl", "link", "hard"):
        for words in (f"convert games.jsonl {target} --match 1", f"review games.jsonl --html {target}"):
            assert "the file being read" in trickgym(words).mistake()
    assert saved.read_bytes() == before


def test_evaluate_adds_each_game_once(saved):
    for _ in range(2):
        tg.evaluate("euchre", "heuristic", "heuristic", 3, seed=9, record=saved)
    found = deals(saved)
    assert found[:2] == deals_of(0, 1) and len(found) == len(set(map(str, found))) == 5


@pytest.mark.parametrize("name", ["nowhere/games.jsonl", "."])
def test_evaluate_tries_its_file_before_any_play(tmp_path, name):
    with pytest.raises(OSError, match=tmp_path.name):
        tg.evaluate("euchre", lambda obs, mask: pytest.fail("it played"), deals=1, record=tmp_path / name)


def test_two_writers_at_once_leave_one_whole_file(saved):
    def interrupted_by_another():
        yield game(2)
        tg.write_records(saved, [game(5)] * 30)
        yield game(3)

    tg.write_records(saved, interrupted_by_another())
    assert deals(saved) == deals_of(2, 3) and list(saved.parent.iterdir()) == [saved]


@pytest.mark.posix
def test_a_write_goes_through_a_link_and_keeps_the_mode(saved):
    saved.chmod(0o640)
    (link := saved.with_name("link")).symlink_to(saved.name)
    tg.write_records(link, game(2))
    assert link.is_symlink() and deals(saved) == deals_of(2) and stat.S_IMODE(saved.stat().st_mode) == 0o640


@pytest.mark.parametrize("append", [False, True])
@pytest.mark.posix
def test_games_pass_through_a_pipe(tmp_path, append):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(tg.write_records, pipe, [game(0), game(1)], append)
        assert deals(pipe) == deals_of(0, 1) and writing.result() is None and pipe.is_fifo()


def test_a_file_that_another_program_has_open_is_replaced_once_that_lets_go(tmp_path):
    """Only Windows has to wait."""
    write_whole(path := tmp_path / "checkpoint", b"old")
    reader = path.open("rb")
    (letting_go := threading.Timer(0.3, reader.close)).start()
    write_whole(path, b"new")
    letting_go.join()
    assert path.read_bytes() == b"new" and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows' own locks give up, after ten seconds")
def test_a_writer_waits_for_as_long_as_another_holds_the_file(tmp_path):
    from filelock import lock_descriptor

    holder = (path := tmp_path / "games.jsonl").open("a+b")
    lock_descriptor(holder.fileno())
    began = time.monotonic()
    threading.Timer(12, holder.close).start()
    tg.write_records(path, tg.Table("euchre"), append=True)
    assert time.monotonic() - began > 11 and len(list(tg.read_records(path))) == 1
