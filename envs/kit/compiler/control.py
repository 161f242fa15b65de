"""Branches, loops and returns. Variables are values, and get places in the code only where paths meet."""

import ast
import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from trickgym.envs.kit.compiler.code import Block, If, Leave, Lines, is_pure
from trickgym.envs.kit.compiler.forms import Form, Forms, idle_words, widened
from trickgym.envs.kit.compiler.values import (
    FALSE,
    TRUE,
    DeadEnd,
    Either,
    Items,
    Table,
    Truth,
    Unsupported,
    Unusable,
    Value,
)
from trickgym.envs.kit.shape import Shape

Variables = dict[str, Value]
Path = Callable[[], bool]  # writes some statements, and returns whether their end can be reached
RESULT = "<result>"
MOST_TURNS = 10_000  # of a loop
_EXACT_PASSES = 2  # over a loop's body, before bounds are widened
_MOST_PASSES = 8


class Exit(NamedTuple):
    """One of several paths that are to meet. Its `lines` are still open, for the assignments that they will need."""

    lines: Lines
    variables: Variables


class Target(NamedTuple):
    """Where `return`, `break` or `continue` goes, or the end of a `case`."""

    block: Block
    exits: list[Exit]


class _Side(NamedTuple):
    lines: Lines
    value: Value | None  # None if it always raises


class Frame:
    """One call of a function, which is compiled into its caller. A lambda or a comprehension has a `parent`."""

    def __init__(self, function: Any, variables: Variables, parent: "Frame | None" = None) -> None:
        self.function = function
        self.variables = variables
        self.parent = parent
        self.definition: ast.FunctionDef | None = None
        self.node: ast.AST | None = None  # the statement being compiled
        self.targets: dict[type, Target] = {}
        self.finish: Callable[[Value], Value] | None = None  # what its caller does with the result, first of all


def _goes_on(path: Path) -> bool:
    try:
        return path()
    except DeadEnd:
        return False


class Control(Forms):
    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.loop: Block | None = None  # the innermost that is not unrolled
        self.is_doubtful = False

    @contextlib.contextmanager
    def doubting(self, is_doubtful: bool = True) -> Iterator[None]:
        """For one case of a value, or one item that a list may have. No hand need come to it, so it may fail."""
        before, self.is_doubtful = self.is_doubtful, self.is_doubtful or is_doubtful
        try:
            yield
        finally:
            self.is_doubtful = before

    def meet(self, exits: Sequence[Exit]) -> Variables:
        variables: Variables = {}
        for name in dict.fromkeys(name for way in exits for name in way.variables):
            missing = Unusable(f"{name} has no value on some ways to this line; give it one beforehand")
            values = [way.variables.get(name, missing) for way in exits]
            variables[name] = values[0]
            if any(value is not values[0] for value in values):
                try:
                    form = self.form_of(values)
                except Unsupported as error:
                    variables[name] = Unusable(str(error))
                    continue
                places = self._places(form)
                for way, value in zip(exits, values, strict=True):
                    self._assign(way.lines, places, form, value)
                variables[name] = self.rebuilt(form, iter(places))
        return variables

    def _places(self, form: Form) -> list[str]:
        return [self.new_name() for _ in idle_words(form)]

    def _assign(self, lines: Lines, places: Sequence[str], form: Form, value: Value | None) -> None:
        with self.writing(lines):
            words = idle_words(form) if value is None else self.words(form, value)
            for place, word in zip(places, words, strict=True):
                self.do(f"{place} = {word}")

    def branch(self, frame: Frame, condition: Truth, then: Path, otherwise: Path = lambda: True) -> bool:
        if isinstance(condition, Table):
            return _goes_on(then if condition is TRUE else otherwise)
        before = frame.variables
        statement = If(condition.code, [], [])
        exits = []
        for lines, path in ((statement.then, then), (statement.otherwise, otherwise)):
            frame.variables = dict(before)
            with self.writing(lines):
                if _goes_on(path):
                    exits.append(Exit(lines, frame.variables))
        self.lines.append(statement)
        frame.variables = self.meet(exits)
        return bool(exits)

    def _side(self, evaluate: Callable[[], Value]) -> _Side:
        with self.writing([]) as lines, contextlib.suppress(DeadEnd):
            return _Side(lines, evaluate())
        return _Side(lines, None)

    def choose(self, condition: Truth, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        """`a if condition else b`, with no branch if both sides are safe to work out."""
        if isinstance(condition, Table):
            return then() if condition is TRUE else otherwise()
        return self._either(condition.code, self._side(then), self._side(otherwise))

    def _either(self, condition: str, *sides: _Side) -> Value:
        values = [side.value for side in sides if side.value is not None]
        both = [side.lines for side in sides]
        if not values:
            self.lines.append(If(condition, *both))
            raise DeadEnd
        form = self.form_of(values, on_every_path=len(values) == len(sides))
        if is_pure([*both]):
            self.lines += both
            pairs = zip(*(self.words(form, value) for value in values), strict=True)
            return self.rebuilt(form, iter([self.selected(condition, *pair) for pair in pairs]))
        places = self._places(form)
        for side in sides:
            self._assign(side.lines, places, form, side.value)
        self.lines.append(If(condition, *both))
        return self.rebuilt(form, iter(places))

    def cases(self, either: Either, operation: Callable[..., Value]) -> Value:
        def from_case(tag: int) -> Value:
            if tag == either.tag.high:
                return operation(either.cases[tag])
            is_it = self.ranged(f"int({either.tag.code} == {tag})", 0, 1, True)
            return self.choose(is_it, lambda: operation(either.cases[tag]), lambda: from_case(tag + 1))

        with self.doubting():
            return from_case(0)

    def only_if(self, there: Truth, make: Callable[[], Sequence[tuple[Value, Truth]]]) -> Sequence[tuple[Value, Truth]]:
        """Some items of a list, which are there, and are worked out, only if a condition holds."""
        if isinstance(there, Table):
            return make() if there is TRUE else []
        with self.doubting():
            side = self._side(lambda: Items(make()))
        if isinstance(side.value, Items) and is_pure(side.lines):
            self.lines.append(side.lines)
            return [(item, self.both(there, also)) for item, also in side.value.items]
        listed = self._either(there.code, side, _Side([], Items([])))
        assert isinstance(listed, Items)
        return listed.items

    def leave(self, target: Target, variables: Variables) -> bool:
        target.exits.append(Exit([], dict(variables)))
        self.lines += [target.exits[-1].lines, Leave(target.block)]
        target.block.is_left = True
        return False

    def block(self, frame: Frame, left_by: type, path: Path) -> bool:
        """Statements that one kind of jump goes to the end of."""
        outer = frame.targets
        target = Target(self.new_block(), [])
        frame.targets = outer | {left_by: target}
        with self.writing(target.block.lines) as lines:
            if _goes_on(path):
                target.exits.append(Exit(lines, frame.variables))
            elif lines and lines[-1] == Leave(target.block):
                lines.pop()
                target.block.is_left = len(target.exits) > 1
        frame.targets = outer
        self.lines += [target.block] if target.block.is_left else target.block.lines
        exits = target.exits
        if left_by is ast.Return and len(exits) > 1:  # after one, a lambda that is returned can still read the rest
            exits = [Exit(way.lines, {RESULT: way.variables[RESULT]}) for way in exits]
        frame.variables = self.meet(exits)
        return bool(exits)

    def repeat(self, frame: Frame, changed: Collection[str], turn: Callable[[Callable[[Truth], None]], bool]) -> bool:
        """A loop. `turn` writes its body, and is given a function that ends the loop unless a condition holds.

        The body is written again until the forms of the variables that it `changed` hold all that it gives them.
        """
        before = dict(frame.variables)
        forms = {name: self.form_of([before[name]]) for name in changed if name in before}
        outer_exits = [(target.exits, len(target.exits)) for target in frame.targets.values()]
        outer_loop = self.loop
        passes = 0
        while True:
            for exits, count in outer_exits:
                del exits[count:]
            end = Target(self.new_block(repeats=True), [])
            self.loop = end.block

            def go_on_if(condition: Truth, end: Target = end) -> None:
                self.branch(frame, condition, lambda: True, lambda: self.leave(end, frame.variables))
                if condition is FALSE:
                    raise DeadEnd

            places = {name: self._places(form) for name, form in forms.items()}
            with self.writing(end.block.lines) as lines:
                first = {name: self.rebuilt(form, map(self.named, places[name])) for name, form in forms.items()}
                frame.variables = before | first
                again = _goes_on(lambda: turn(go_on_if))
            last = {name: frame.variables[name] for name in forms if again}
            passes += 1
            wider = dict(forms)
            for name, value in last.items():
                try:
                    wider[name] = self._grown(name, forms[name], [before[name], first[name], value], passes)
                except Unsupported as error:
                    before[name] = Unusable(str(error))
                    del wider[name]
            if wider == forms:
                break
            forms = wider
        self.loop = outer_loop
        for name, value in last.items():
            self._assign(lines, places[name], forms[name], value)
        for name, form in forms.items():
            self._assign(self.lines, places[name], form, before[name])
        if not again:
            lines.append(Leave(end.block))  # it has left or raised by now
        self.lines.append(end.block)
        frame.variables = self.meet(end.exits)
        return bool(end.exits)

    def _grown(self, name: str, form: Form, values: Sequence[Value], passes: int) -> Form:
        wider = self.form_of(values)
        if wider != form and passes > _MOST_PASSES:
            raise Unsupported(f"{name} grows with each turn of this loop; build it with a comprehension")
        return widened(form, wider) if passes > _EXACT_PASSES else wider
