"""A run's folder: its settings, its checkpoints, its logs and its learning curve."""

import contextlib
import io
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from trickgym.agents.evaluation.behaviour import Behaviour
from trickgym.agents.evaluation.duplicate import Result, made_at_random, text_moves
from trickgym.agents.networks import checkpoint
from trickgym.agents.networks.checkpoint import MODULE_FILE, POLICY_FILE, RESUME_FILE, Checkpoint
from trickgym.agents.networks.policy import layers_of, tensors_of
from trickgym.agents.networks.weights import write_weights
from trickgym.envs.support.errors import InputError
from trickgym.envs.support.files import is_partial, locking, write_whole
from trickgym.envs.tables.game import Game
from trickgym.train.config import as_toml
from trickgym.train.settings import MAY_CHANGE_ON_RESUME, Settings
from trickgym.train.snapshots import Snapshot

SETTINGS_FILE = "settings.toml"
CURVE_FILE = "curve.png"
LOCK_FILE = ".lock"
_CALLS_DRAWN = 10  # as many as matplotlib has colours


class Point(NamedTuple):
    """One measurement of the greedy policy during a run."""

    minutes: float
    steps: int
    stage: str
    margin: float
    ci95: float
    bid_rate: float | None  # None in a game that has no such figure
    judge: str = ""  # unless it is the first
    behaviour: Mapping[str, float] = {}  # without the figures whose occasion never arose
    never_bids: bool = False
    # Of players that read text: the moves that they were asked for, and those of them that were made at random.
    text_moves: int = 0
    fallbacks: int = 0

    @classmethod
    def of(cls, seconds: float, steps: int, stage: str, result: Result, judge: str = "") -> "Point":
        behaviour = {name: value for name, value in result.behaviour.items() if value is not None}
        score = result.mean, result.ci95, behaviour.get("bid_rate")
        text = text_moves(result), result.fallbacks
        return cls(seconds / 60, steps, stage, *score, judge, behaviour, result.never_bids, *text)

    def figures(self) -> dict[str, float]:
        against = f" against {self.judge}" if self.judge else ""
        figures = {"margin": self.margin, "ci95": self.ci95, "never_bids": float(self.never_bids), **self.behaviour}
        if self.text_moves:
            figures |= {"text_moves": self.text_moves, "fallbacks": self.fallbacks}
        return {f"{'calls' if '/' in name else 'score'}{against}/{name}": value for name, value in figures.items()}


def _is_leftover(path: Path) -> bool:
    """Whether a killed run was writing this file."""
    return any(is_partial(path, name) for name in (RESUME_FILE, POLICY_FILE, MODULE_FILE, SETTINGS_FILE, CURVE_FILE))


def _check_unused(folder: Path) -> None:
    """A run that was killed before its first checkpoint has not used a folder."""
    held = folder.is_dir() and any(not _is_leftover(path) and path.name != LOCK_FILE for path in folder.iterdir())
    if held or (folder.exists() and not folder.is_dir()):
        raise InputError(f"{folder} is already in use: continue a run there with --resume, or choose another --out")


def _new_folder(game: str) -> Path:
    """The first of runs/GAME-1, -2, ... that this process, and no other, manages to make."""
    Path("runs").mkdir(exist_ok=True)
    for number in itertools.count(1):
        with contextlib.suppress(FileExistsError):
            (folder := Path("runs", f"{game}-{number}")).mkdir()
            break
    return folder


@contextlib.contextmanager
def claimed(folder: Path | None, game: str, resume: bool = False) -> Iterator[Path]:
    """A folder that no other run can use meanwhile. The system lets go of it if this process is killed."""
    folder = folder or _new_folder(game)
    if not resume:
        _check_unused(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / LOCK_FILE).open("ab", buffering=0) as file, locking(file, wait=False) as is_ours:
        if not is_ours:
            raise InputError(f"{folder} is in use by another run, which is still going")
        if not resume:
            _check_unused(folder)  # another may have come and gone
        for path in filter(_is_leftover, list(folder.iterdir())):
            path.unlink()
        yield folder


def reopen(folder: Path, changes: Mapping[str, Any]) -> tuple[Settings, Checkpoint]:
    """A run's last whole state, and its settings with those changes that a resumed run allows."""
    saved = checkpoint.load(folder / RESUME_FILE)
    if "counters" not in saved.notes:
        raise InputError(f"{folder / RESUME_FILE} holds a policy, but not the state of a run")
    before = Settings.of_run(saved.notes["settings"])
    if saved.game.name != Game(changes["game"]).name:
        raise InputError(f"the run in {folder} plays {saved.game.name}, not {changes['game']}")
    changes = {name: value for name, value in changes.items() if (name, value) != ("seed", None)}
    rules = {**before.rules, **changes.get("rules", {})}
    after = Settings.of({**before.model_dump(), **changes, "rules": rules})
    for name, value in after.model_dump().items():
        if name not in MAY_CHANGE_ON_RESUME and value != getattr(before, name):
            raise InputError(
                f"the run in {folder} has {name} = {getattr(before, name)!r}; "
                f"--resume can change only {', '.join(MAY_CHANGE_ON_RESUME)}"
            )
    return after, saved


def save_player(folder: Path, snapshot: Snapshot, suffix: str = "") -> None:
    state = snapshot.state
    path = folder / (POLICY_FILE if snapshot.module is None else MODULE_FILE)
    path = path.with_stem(path.stem + suffix)
    if snapshot.module is None:
        checkpoint.save(path, state._replace(tensors=tensors_of(layers_of(state.tensors))))
    else:
        write_weights(path, snapshot.module)


def save(folder: Path, settings: Settings, snapshot: Snapshot) -> None:
    """The state goes first: the other files can be made again from it."""
    checkpoint.save(folder / RESUME_FILE, snapshot.state)
    save_player(folder, snapshot)
    write_whole(folder / SETTINGS_FILE, as_toml(settings.model_dump()).encode())


def _draw_scores(axes: Any, curve: Sequence[Point]) -> None:
    by_judge = sorted(curve, key=lambda point: point.judge)
    for label, group in itertools.groupby(
        by_judge, key=lambda point: f"against {point.judge}" if point.judge else point.stage
    ):
        points = list(group)
        label = label.replace("$", r"\$")
        if moves := sum(point.text_moves for point in points):
            label += f"; {made_at_random(sum(point.fallbacks for point in points), moves)}"
        minutes, margins, errors = zip(*((point.minutes, point.margin, point.ci95) for point in points), strict=True)
        axes.errorbar(minutes, margins, errors, marker=".", elinewidth=0.6, label=label)
    if silent := [(point.minutes, point.margin) for point in curve if point.never_bids]:
        axes.plot(*zip(*silent, strict=True), "kx", zorder=3, label="never bids")
    axes.axhline(0, color="grey", linewidth=0.8)


def _panels_of_behaviour(points: Sequence[Point]) -> dict[str, dict[str, list[float | None]]]:
    """By each panel's label, the values of each of its lines."""
    held = [Behaviour({"bid_rate": point.bid_rate, **point.behaviour}) for point in points]
    rates = {name: None for one in held for name, value in one.overall().items() if value is not None}
    made = dict.fromkeys(call for one in held for call in one.by_call())
    commonest = sorted(made, key=lambda call: -sum(one.get(f"{call}/share") or 0 for one in held))[:_CALLS_DRAWN]
    panels = {
        "rates": {name: name for name in rates if name.endswith(("_rate", "_scored"))},
        "share of its calls": {call: f"{call}/share" for call in commonest},
        "points after the call": {call: f"{call}/points" for call in commonest},
    }
    return {
        label: {line: [one.get(name) for one in held] for line, name in lines.items()}
        for label, lines in panels.items()
        if lines
    }


def draw_curve(figure: Any, title: str, curve: Sequence[Point]) -> None:
    """The score against every judge, and below it the behaviour at the first one's table."""
    first = [point for point in curve if not point.judge]
    panels = _panels_of_behaviour(first)
    score, *others = figure.subplots(1 + len(panels), sharex=True, squeeze=False)[:, 0]
    _draw_scores(score, curve)
    score.set_title(title, parse_math=False)
    score.set(ylabel="margin a hand, 95% interval")
    if curve:
        score.legend(fontsize="small")
    for axes, (label, lines) in zip(others, panels.items(), strict=True):
        for name, values in lines.items():
            axes.plot([point.minutes for point in first], values, marker=".", label=name)
        axes.set(ylabel=label)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize="small")
    figure.axes[-1].set(xlabel="minutes")


def save_curve(folder: Path, title: str, curve: Sequence[Point]) -> None:
    figure = Figure(figsize=(8, 9), layout="constrained")
    picture = io.BytesIO()
    draw_curve(figure, title, curve)
    figure.savefig(picture, format="png")
    write_whole(folder / CURVE_FILE, picture.getvalue())
