"""Every public call, with each of its arguments replaced by junk in turn, raises `ValueError`."""

import inspect
import warnings

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import FIXTURES, play

JUNK = [
    None,
    True,
    -1,
    99,
    2**70,
    0.5,
    float("nan"),
    "",
    "junk",
    "a\0b",
    b"junk",
    [],
    [None],
    [[1], [2, 3]],
    {},
    {1: 2},
]
JUNK += [object(), np.array(3), np.zeros((2, 2)), np.array(["a", "b"]), int, tg.Game("scrunch")]
# For each parameter, the values among the junk that it rightly takes, as they print. A default is always one.
SWITCHES = "packed restart skip_forced hook show_all hidden history keep_final append features"
COUNTS = "tables threads worlds n_envs hands deals matches"
FITS = dict.fromkeys(SWITCHES.split(), ("True",)) | dict.fromkeys(COUNTS.split(), ("99",))
FITS |= {
    "game": ("Game('scrunch')",),
    "seed": ("None", "99", str(2**70)),
    "tables": ("99", "[<Table"),
    "rows": ("-1", "[]"),
    "row": ("-1",),
    "hand": ("-1",),
    "seat": ("None", "array(3)"),
    "about": ("{}",),
    "players": ("[]",),
    "render_mode": ("None",),
    "max_episode_steps": ("None", "-1", "99"),  # Gymnasium's way to ask for no limit
    "gae_lambda": ("0.5",),
    "gamma": ("0.5",),
    "temperature": ("0.5", "99", str(2**70)),
    "file": ("'junk'",),
    "record": ("''", "'junk'"),
    "games": ("<Table", "[<Table", "[]", "{}"),
} | dict.fromkeys(("spec", "rollout", "progress"), ("<class 'int'>",))  # it can be called


def calls():
    """(a public function, arguments with which it works)"""
    table, batch = play(tg.Table("euchre"), "order"), tg.Batch("euchre", 2)
    view, step = table.view(table.seat), batch.reset()
    (match,) = tg.read_records(FIXTURES / "small.egn")
    playing = match.sample(0, 5)
    yield tg.Game, {"target": 5}, "euchre"
    yield tg.Game, {"schedule": (1,), "players": 3, "hook": True, "missed_bid": "zero"}, "scrunch"
    yield (lambda name: tg.Game(name)), {"name": "euchre"}
    yield table.game.replace, {"episode": "hand"}
    yield table.game.decode, {"obs": step.obs[0]}
    yield tg.Table, {"game": "euchre"}
    for key in table.deal:
        yield (lambda **part: tg.Table("euchre", deal=table.deal | part)), {key: table.deal[key]}
    yield (lambda action: table.copy().play(action)), {"action": view.hand[0]}
    for method in (table.observe, table.hidden, table.view):
        yield method, {"seat": 0}
    yield view.sample, {}
    yield tg.Batch, {"game": "euchre", "tables": 2}
    yield batch.copy().reset, {}
    yield (
        (lambda actions, out=None, keep_final=False: batch.copy().step(actions, out=out, keep_final=keep_final)),
        {"actions": [24, 24]},
    )
    yield tg.unpack, {"packed": tg.Batch("euchre", 2, packed=True).reset().obs, "game": "euchre"}
    yield tg.Batch.of, {"tables": [table]}
    yield batch.table, {"row": 0}
    yield batch.observe, {"seat": 0}
    yield batch.play_out, {}
    for holder in (batch, batch.views()):
        yield holder.__getitem__, {"rows": [0]}
    yield batch.copy().__setitem__, {"rows": [0], "other": batch[:1]}
    for seen in (view, batch.views()):
        yield seen.worlds, {"worlds": 2}
    yield (
        (lambda **given: next(tg.dataset(**given))),
        {"game": "euchre", "agents": "random", "hands": 2, "seed": 0, "hidden": True},
    )
    yield tg.advantages, {"seat": [[0]], "rewards": [[[1, 2]]], "done": [[True]], "values": [[0.5]]}
    for spec, setting in (("search", {"worlds": 2, "rollout": "random"}), ("policy", {"temperature": 1})):
        yield tg.agent, setting, spec, "euchre"
    yield tg.agent, {"spec": "heuristic", "game": "euchre"}
    for method in ("heuristic act", "policy probabilities", "search:worlds=2 values"):
        yield getattr(tg.agent(method.split()[0], "euchre"), method.split()[1]), {"view": view}
    yield tg.simulate, {"game": "euchre", "hands": 2}
    yield tg.evaluate, {"game": "euchre", "agent": "random", "deals": 2}
    yield tg.solve, {"table": playing}
    more = {"seat": 0, "skip_forced": True, "on_illegal": "raise", "render_mode": None, "threads": 1, "dtype": "int8"}
    yield tg.sb3_vec_env, {"game": "euchre", "n_envs": 2, "max_episode_steps": 3, "show_all": False} | more
    yield (lambda file: list(tg.read_records(file))), {"file": FIXTURES / "small.egn"}
    yield tg.write_records, {"file": "out.jsonl", "games": table}
    yield tg.to_arrays, {"matches": [match]}
    yield tg.Match, {"game": "euchre"}
    yield next(tg.read_records(FIXTURES / "records-v1.jsonl")).table, {}
    yield match.sample, {}
    yield match.view, {"seat": 0, "hand": 0}
    yield match.unknown_cards, {"seat": 0, "hand": 0}


def test_junk_is_refused_with_a_value_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warnings.simplefilter("ignore")
    table = tg.Table("euchre")
    wrong, junk = [], [*JUNK, table, table.view(0), [table], [table.view(0)], tg.Batch("euchre", 1)]
    for function, good, *first in calls():
        function(*first, **good)
        parameters = inspect.signature(function).parameters.values()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        for name in {*defaults, *good}:
            for value in junk:
                if value is int and name in ("agent", "agents", "opponent", "opponents", "partner"):
                    continue  # a caller's function may raise what it likes
                try:
                    function(*first, **good | {name: value})
                except (ValueError, FileNotFoundError):
                    pass
                except Exception as error:
                    wrong.append(f"{function.__qualname__}({name}={value!r}): {error!r}")
                else:
                    if value is not defaults.get(name, ...) and not repr(value).startswith(FITS.get(name, ())):
                        wrong.append(f"{function.__qualname__}({name}={value!r:.30}) was accepted")
    assert not wrong, "\n".join(wrong)


def test_mistakes_that_are_easy_to_make_name_their_cause(tmp_path):
    (match,), table = tg.read_records(FIXTURES / "small.egn"), tg.Table("euchre")
    for mistake, cause in (
        (lambda: match.unknown_cards(99, 0), "seat must be"),
        (lambda: match.unknown_cards(-1, 1), "seat must be"),
        (lambda: tg.to_arrays([table]), "read_records"),
        (lambda: tg.to_arrays("games.jsonl"), "read_records"),
        (lambda: tg.write_records(tmp_path / "games", table.view(0)), "only a Table or a Match"),
        (lambda: tg.read_records(5), "name of a file"),
    ):
        with pytest.raises(ValueError, match=cause):
            mistake()
    assert not list(tmp_path.iterdir())
