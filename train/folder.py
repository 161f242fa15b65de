"""A run's folder: its settings, its checkpoints, its logs and its learning curve."""

import contextlib
import io
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from trickgym.agents.evaluation.duplicate import Result
from trickgym.agents.networks import checkpoint
from trickgym.agents.networks.checkpoint import MODULE_FILE, POLICY_FILE, RESUME_FILE, Checkpoint
from trickgym.agents.networks.policy import layers_of, tensors_of
from trickgym.agents.networks.weights import write_weights
from trickgym.envs.support.errors import InputError
from trickgym.envs.support.files import is_partial, locking, write_whole
from trickgym.envs.tables.game import Game
from trickgym.train.config import as_toml
from trickgym.train.learner import Snapshot
from trickgym.train.settings import MAY_CHANGE_ON_RESUME, Settings

SETTINGS_FILE = "settings.toml"
CURVE_FILE = "curve.png"
LOCK_FILE = ".lock"


class Point(NamedTuple):
    """One measurement of the greedy policy during a run."""

    minutes: float
    steps: int
    stage: str
    margin: float
    ci95: float
    bid_rate: float
    judge: str = ""  # unless it is the first

    @classmethod
    def of(cls, seconds: float, steps: int, stage: str, result: Result, judge: str = "") -> "Point":
        bid_rate = next(iter(result.behaviour.values()), None) or 0.0
        return cls(seconds / 60, steps, stage, result.mean, result.ci95, bid_rate, judge)

    def figures(self) -> dict[str, float]:
        group = f"score against {self.judge}" if self.judge else "score"
        return {f"{group}/margin": self.margin, f"{group}/ci95": self.ci95, f"{group}/bid_rate": self.bid_rate}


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


def draw_curve(figure: Any, title: str, curve: Sequence[Point]) -> None:
    score, bidding = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    by_judge = sorted(curve, key=lambda point: point.judge)
    for label, group in itertools.groupby(
        by_judge, key=lambda point: f"against {point.judge}" if point.judge else point.stage
    ):
        minutes, _, _, margins, errors, rates, _ = zip(*group, strict=True)
        line = score.errorbar(minutes, margins, errors, marker=".", elinewidth=0.6, label=label.replace("$", r"\$"))
        bidding.plot(minutes, rates, marker=".", color=line[0].get_color())
    score.axhline(0, color="grey", linewidth=0.8)
    score.set_title(title, parse_math=False)
    score.set(ylabel="margin a hand, 95% interval")
    bidding.set(xlabel="minutes", ylabel="bid rate", ylim=(0, 1.05))
    if curve:
        score.legend()


def save_curve(folder: Path, title: str, curve: Sequence[Point]) -> None:
    figure = Figure(figsize=(7, 5), layout="constrained")
    picture = io.BytesIO()
    draw_curve(figure, title, curve)
    figure.savefig(picture, format="png")
    write_whole(folder / CURVE_FILE, picture.getvalue())
