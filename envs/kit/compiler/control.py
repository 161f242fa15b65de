"""Branches, loops and returns. Variables are values, and get a place in the code only where paths meet."""

import ast
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from trickgym.envs.kit.compiler.code import Block, If, Leave, Lines, is_pure
from trickgym.envs.kit.compiler.operators import Operators
from trickgym.envs.kit.compiler.values import LIMIT, NONE, Number, Table, Unsupported, Unusable, Value
from trickgym.envs.kit.fields import Domain

Variables = dict[str, Value]
Path = Callable[[], bool]  # writes some statements, and returns whether their end can be reached
RESULT = "<result>"
MOST_TURNS = 10_000  # of a `while`


class Exit(NamedTuple):
    """One of several paths that are to meet. Its `lines` are still open, for the assignments that they will need."""

    lines: Lines
    variables: Variables


class Target(NamedTuple):
    """Where `return`, `break` or `continue` goes."""

    block: Block
    exits: list[Exit]


class Frame:
    """One call of a function, which is compiled into its caller."""

    def __init__(self, function: Any, variables: Variables, file: str) -> None:
        self.function = function
        self.variables = variables
        self.file = file
        self.node: ast.AST | None = None  # the statement being compiled
        self.targets: dict[type, Target] = {}


class Control(Operators):
    def meet(self, exits: Sequence[Exit]) -> Variables:
        variables: Variables = {}
        for name in dict.fromkeys(name for way in exits for name in way.variables):
            missing = Unusable(f"{name} has no value on some ways to this line; give it one beforehand")
            values = [way.variables.get(name, missing) for way in exits]
            variables[name] = values[0]
            if any(value is not values[0] for value in values):
                try:
                    variables[name] = self._merged(exits, values)
                except Unsupported as error:
                    variables[name] = Unusable(str(error))
        return variables

    def _merged(self, exits: Sequence[Exit], values: Sequence[Value]) -> Value:
        domain = self.domain_of(values)
        place = self.new_name()
        for way, value in zip(exits, values, strict=True):
            self._assign(way.lines, place, domain, value)
        return self.load(domain, place)

    def _assign(self, lines: Lines, place: str, domain: Domain, value: Value) -> None:
        with self.writing(lines):
            self.do(f"{place} = {self.store(domain, value)}")

    def branch(self, frame: Frame, condition: Number | Table, then: Path, otherwise: Path) -> bool:
        if isinstance(condition, Table):
            return then() if condition.entries[0] else otherwise()
        before = frame.variables
        statement = If(condition.code, [], [])
        exits = []
        for lines, path in ((statement.then, then), (statement.otherwise, otherwise)):
            frame.variables = dict(before)
            with self.writing(lines):
                if path():
                    exits.append(Exit(lines, frame.variables))
        self.lines.append(statement)
        frame.variables = self.meet(exits)
        return bool(exits)

    def choose(self, condition: Number | Table, then: Callable[[], Value], otherwise: Callable[[], Value]) -> Value:
        """`a if condition else b`, with no branch if both sides are safe to work out."""
        if isinstance(condition, Table):
            return then() if condition.entries[0] else otherwise()
        sides: tuple[Lines, Lines] = [], []
        values = []
        for lines, evaluate in zip(sides, (then, otherwise), strict=True):
            with self.writing(lines):
                values.append(evaluate())
        domain = self.domain_of(values)
        codes = []
        for lines, value in zip(sides, values, strict=True):
            with self.writing(lines):
                codes.append(self.store(domain, value))
        if is_pure(list(sides)):
            self.lines += sides
            return self.load(domain, self.named(f"either({condition.code}, {codes[0]}, {codes[1]})"))
        place = self.new_name()
        self.lines.append(If(condition.code, [sides[0], f"{place} = {codes[0]}"], [sides[1], f"{place} = {codes[1]}"]))
        return self.load(domain, place)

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
            if path():
                target.exits.append(Exit(lines, {RESULT: NONE} if left_by is ast.Return else frame.variables))
            elif lines and lines[-1] == Leave(target.block):
                lines.pop()
                target.block.is_left = len(target.exits) > 1
        frame.targets = outer
        self.lines += [target.block] if target.block.is_left else target.block.lines
        frame.variables = self.meet(target.exits)
        return bool(target.exits)

    def repeat(self, frame: Frame, changed: Collection[str], turn: Callable[[Callable[[Any], None]], bool]) -> bool:
        """A loop. `turn` writes its body, and is given a function that ends the loop unless a condition holds.

        The body is written again until the domains of the variables that it `changed` hold all that it gives them.
        """
        before = frame.variables
        names = [name for name in changed if name in before and not isinstance(before[name], Unusable)]
        domains = {name: self.domain_of([before[name]]) for name in names}
        places = {name: self.new_name() for name in names}
        outer_exits = [(target.exits, len(target.exits)) for target in frame.targets.values()]
        while True:
            for exits, count in outer_exits:
                del exits[count:]
            end = Target(self.new_block(repeats=True), [])

            def go_on_if(condition: Number | Table, end: Target = end) -> None:
                self.branch(frame, condition, lambda: True, lambda: self.leave(end, frame.variables))

            with self.writing(end.block.lines) as lines:
                first = {name: self.load(domains[name], self.named(places[name])) for name in names}
                frame.variables = before | first
                again = turn(go_on_if)
            last = {name: frame.variables[name] for name in names if again}
            wider = {name: self._widened(domains[name], first[name], value) for name, value in last.items()}
            if all(domain == domains[name] for name, domain in wider.items()):
                break
            domains |= wider
        for name, value in last.items():
            self._assign(lines, places[name], domains[name], value)
        for name in names:
            self._assign(self.lines, places[name], domains[name], before[name])
        self.lines.append(end.block)
        frame.variables = self.meet(end.exits)
        return bool(end.exits)

    def _widened(self, domain: Domain, first: Value, last: Value) -> Domain:
        """A range that grows goes straight to the limit, unless it has only had one number."""
        wider = self.domain_of([first, last])
        if not (isinstance(domain.values, range) and isinstance(wider.values, range) and domain.low < domain.high):
            return wider
        low = domain.low if wider.low >= domain.low else -LIMIT
        high = domain.high if wider.high <= domain.high else LIMIT
        return Domain(range(low, high + 1), wider.optional)
