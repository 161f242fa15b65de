"""The net under the compiler: before a game is first used, what it wrote is played in step with the class itself.

The kernels' source runs as Python here, so no machine code is needed.
"""

import contextlib
import functools
import hashlib
import inspect
import io
import random
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from types import CodeType
from typing import Any

from trickgym.envs.core.state import RUNNING
from trickgym.envs.jit.cache import cached
from trickgym.envs.jit.compile import Kernel
from trickgym.envs.kit import flow
from trickgym.envs.kit.compiling import Compiled, Heuristic
from trickgym.envs.kit.trial import Trial
from trickgym.envs.support.errors import RulesError

_MOVES = 1000
_HANDS_IN_A_MATCH = 6
_WORD = 1 << 64
_ASSIGNMENT = re.compile(r"^( *v\d+ = )(.*)$", re.MULTILINE)


def _wrapped(number: int) -> int:
    return (number + _WORD // 2) % _WORD - _WORD // 2


def _index(number: int, bound: int) -> int:
    if not 0 <= number < bound:
        raise IndexError(f"{number} is out of bounds")
    return number


def _unsigned(kernel: Kernel) -> Callable[..., Any]:
    """As Python, a kernel takes a mask with its last bit set as a positive number."""
    return lambda *given: kernel(*(n % _WORD if type(n) is int and n < -(1 << 32) else n for n in given)) or 0


@functools.lru_cache(maxsize=256)
def _code_of(source: str) -> CodeType:
    return compile(_ASSIGNMENT.sub(r"\1wrapped(\2)", source), "<kernel>", "exec")


def interpreted(source: str, names: Mapping[str, Any]) -> Callable[..., Any]:
    """A kernel's source as a Python function, with 64-bit variables and checked bounds."""
    scope = {name: thing.tolist() if hasattr(thing, "tolist") else thing for name, thing in names.items()}
    scope |= {name: _unsigned(thing) for name, thing in scope.items() if type(thing) is Kernel}
    scope |= {"wrapped": _wrapped, "index": _index}
    made: dict[str, Any] = {}
    exec(_code_of(source), scope, made)
    function: Callable[..., Any] = made.popitem()[1]
    return function


def fields_of(trial: Trial) -> dict[str, Any]:
    held = {name: value for name, value in vars(trial.t).items() if not name.startswith(("announced", "told"))}
    return {name: [n % _WORD for n in v] if isinstance(v, list) else v % _WORD for name, v in held.items()}


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """`print` and `breakpoint` are for `check_game`."""
    hook, sys.breakpointhook = sys.breakpointhook, lambda *_, **__: None
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        sys.breakpointhook = hook


def _in_step(trial: Trial, kernels: Mapping[Any, Callable[..., Any]], function: Any, *arguments: int) -> Any:
    """A mistake that the compiled form reports is left for play, or for `check_game`, to report."""
    twin = trial.copy()
    compiled = kernels[function](twin.t, *arguments)
    try:
        result = function(trial.rules, *arguments)
    except Exception as error:  # the rules are the caller's, and can fail in any way
        raise AssertionError(f"only as Python does it raise {error!r}") from error
    ours, theirs = ({}, {}) if trial.t == twin.t else (fields_of(trial), fields_of(twin))
    different = [name for name in ours if ours[name] != theirs[name]]
    if different or (result or 0) % _WORD != (compiled or 0) % _WORD:
        raise AssertionError(f"they differ in {' and '.join(different) or function.__name__}")
    return result


def _play_match(trial: Trial, kernels: Mapping[Any, Callable[..., Any]], chance: random.Random) -> Iterator[None]:
    """Yields after each move."""
    while trial.status == RUNNING and trial.t.hands_played < _HANDS_IN_A_MATCH:
        trial.lay_out(trial.random_deal(chance))
        _in_step(trial, kernels, flow.keep_fields)
        _in_step(trial, kernels, flow.begin)
        leaning = chance.choice((0.0, 0.7))  # towards the first call, which is usually to pass
        while not trial.is_over:
            legal = _in_step(trial, kernels, flow.legal)
            choices = [choice for choice in range(legal.bit_length()) if legal >> choice & 1]
            choice = choices[0] if trial.rules.phase != "play" and chance.random() < leaning else chance.choice(choices)
            if flow.heuristic in kernels and len(choices) > 1:
                with contextlib.suppress(RulesError):
                    advised = _in_step(trial, kernels, flow.heuristic, legal, flow.first_action(trial.rules))
                    choice = advised if chance.random() < 0.5 else choice
            trial.history.append(trial.shape.names[choice + flow.first_action(trial.rules)])
            _in_step(trial, kernels, flow.apply, choice)
            yield
        trial.add_points()
        trial.status = _in_step(trial, kernels, flow.match_status)


def _compare(made: Compiled, start: Trial, heuristic: Heuristic | None) -> None:
    kernels = {
        function: interpreted(source, made.translation.names()) for function, source in made.translation.sources.items()
    }
    if heuristic:
        kernels[flow.heuristic] = interpreted(heuristic.source, heuristic.names)
    options = [slot for slot in made.shape.own if slot.field.role == "option"]
    chance = random.Random(0)
    moves = 0
    while moves < _MOVES:
        trial = start.copy()
        for slot in options if moves else ():
            slot.write(trial.t, 0, chance.choice(slot.domain.values), made.shape.no_cards)
        moves += 20
        try:
            with contextlib.suppress(RulesError):
                for _ in _play_match(trial, kernels, chance):
                    if (moves := moves + 1) >= _MOVES:
                        break
        except (AssertionError, IndexError) as error:
            raise RulesError(
                f"{made.shape.rules.__name__} is refused, because it does not play the same compiled and as Python: "
                f"{error}, after the moves {' '.join(trial.history) or '(none)'} of the deal {trial.deal}. That is a "
                "fault of trickgym's compiler, and not of your rules. Please report it, and write that rule another way"
            ) from error.__cause__


def compare_once(made: Compiled, start: Trial, reached: list[Any], heuristic: Heuristic | None = None) -> None:
    """The verdict is kept beside the game's machine code. It holds for the Python that the class `reached`."""

    def compare() -> bytes:
        is_noisy = any(thing is print or thing is breakpoint for thing in reached)
        with _quietly() if is_noisy else contextlib.nullcontext():
            _compare(made, start, heuristic)
        return b"agreed"

    python = hashlib.sha256(b"".join(thing.co_code for thing in reached if inspect.iscode(thing))).hexdigest()
    label, edition = made.state.__name__, made.state.edition + python
    if heuristic:
        label, edition = f"{label}_heuristic", edition + heuristic.edition
    cached(_compare, label, None, compare, edition=edition)
