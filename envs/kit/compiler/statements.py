"""Statements."""

import ast
import functools
from collections.abc import Callable, Collection, Sequence

from trickgym.envs.kit.cards import Trick
from trickgym.envs.kit.compiler import variables
from trickgym.envs.kit.compiler.control import MOST_TURNS, RESULT, Frame, Path
from trickgym.envs.kit.compiler.expressions import Expressions, check_spelling
from trickgym.envs.kit.compiler.operators import OPERATORS
from trickgym.envs.kit.compiler.sequences import check_item
from trickgym.envs.kit.compiler.values import (
    FALSE,
    NONE,
    TRUE,
    DeadEnd,
    Either,
    Generator,
    Items,
    Mask,
    Number,
    Numbered,
    Seats,
    Span,
    Stream,
    Table,
    This,
    Truth,
    Unsupported,
    Value,
    constant,
    full,
    is_constant,
    value_of,
)
from trickgym.envs.kit.fields import Field

_MOST_UNROLLED_RANGE = 8
_ADVICE: dict[type, str] = {
    ast.Try: "test with `if` beforehand",
    ast.FunctionDef: "make it a method",
    ast.Global: "keep what changes in a field",
    ast.Nonlocal: "keep what changes in a field",
    ast.Import: "import at the top of the file",
    ast.ImportFrom: "import at the top of the file",
}


def _types(value: Value) -> set[type]:
    if isinstance(value, Either):
        return {kind for case in value.cases for kind in _types(case)}
    return value.types if isinstance(value, Table) else {value.kind} if isinstance(value, Items | Mask) else set()


class Statements(Expressions):
    def result_of(self, node: ast.expr | None, frame: Frame, finish: Callable[[Value], Value] | None) -> Value:
        raise NotImplementedError

    def perform(self, node: ast.Call, frame: Frame) -> None:
        """A call whose result is not used."""
        raise NotImplementedError

    def path(self, statements: Sequence[ast.stmt], frame: Frame) -> Path:
        def write() -> bool:
            for statement in statements:
                frame.node = statement
                method = getattr(self, "_do_" + type(statement).__name__.lower(), None)
                if method is None:
                    advice = _ADVICE.get(type(statement), "use assignments, `if`, `match`, `for`, `while` and `return`")
                    raise Unsupported(f"this kind of statement cannot be compiled; {advice}")
                if method(statement, frame) is False:
                    return False
            return True

        return write

    def _do_pass(self, node: ast.Pass, frame: Frame) -> None:
        pass

    def _do_expr(self, node: ast.Expr, frame: Frame) -> None:
        call = node.value
        if isinstance(call, ast.Constant):
            return
        if not isinstance(call, ast.Call):
            raise Unsupported("this would do nothing; assign it, or return it")
        method = call.func
        is_growing = isinstance(method, ast.Attribute) and method.attr in variables.GROWING
        if not (isinstance(method, ast.Attribute) and is_growing) or self._is_this(method.value, frame):
            return self.perform(call, frame)
        name = variables.check_unshared(frame.definition, method.value)
        whole = self.evaluate(method.value, frame)
        if _types(whole) != {list} or len(call.args) != 1 or call.keywords or name not in frame.variables:
            raise Unsupported(f"{method.attr} is compiled for a list of this function's own, and one argument")
        more = self.evaluate(call.args[0], frame)
        frame.variables[name] = self._extended(whole, more if method.attr == "extend" else full([more]))
        return None

    def _is_this(self, node: ast.expr, frame: Frame) -> bool:
        return isinstance(node, ast.Name) and isinstance(self.evaluate(node, frame), This)

    def _extended(self, whole: Value, more: Value) -> Value:
        return self.listing([*self.items(whole), *self.items(more)])

    def insist(self, test: ast.expr, mistake: str, frame: Frame) -> None:
        holds = self.test(test, frame)
        if holds is not TRUE:
            self.require(self.number(holds).code, mistake)
        if holds is FALSE:
            raise DeadEnd

    def _do_assert(self, node: ast.Assert, frame: Frame) -> None:
        self.insist(node.test, str(node.msg.value) if isinstance(node.msg, ast.Constant) else "it is false", frame)

    def _do_raise(self, node: ast.Raise, frame: Frame) -> None:
        given = node.exc.args if isinstance(node.exc, ast.Call) else []
        words = [str(part.value) for part in given if isinstance(part, ast.Constant)]
        self.insist(ast.Constant(False), words[0] if words else "the rules raised this error", frame)

    def _do_assign(self, node: ast.Assign | ast.AnnAssign, frame: Frame) -> None:
        if node.value:
            value = self.evaluate(node.value, frame)
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self.bind(target, value, frame)

    _do_annassign = _do_assign

    def _do_augassign(self, node: ast.AugAssign, frame: Frame) -> None:
        target = node.target
        read: Callable[[], Value] = functools.partial(self.evaluate, target, frame)
        write: Callable[[Value], None] = functools.partial(self.bind, target, frame=frame)
        if isinstance(target, ast.Subscript):
            whole, place = self.evaluate(target.value, frame), self.evaluate(target.slice, frame)
            read = functools.partial(self.subscript, whole, place)
            write = functools.partial(self._set_item, target.value, whole, place, frame)
        before, kind = read(), type(node.op)
        in_place = f"__i{OPERATORS[kind][1].__name__.rstrip('_')}__"
        kinds = {each for each in _types(before) if hasattr(each, in_place)}
        if kinds:
            variables.check_unshared(frame.definition, target)
            if kinds != _types(before) or kinds not in ({list}, {set}):
                raise Unsupported("this cannot be changed in place; write `x = x + y`")
        other = self.evaluate(node.value, frame)
        is_extended = kinds == {list} and kind is ast.Add
        write(self._extended(before, other) if is_extended else self.binary(kind, before, other))

    def bind(self, target: ast.expr, value: Value, frame: Frame) -> None:
        if isinstance(target, ast.Subscript):
            whole = self.evaluate(target.value, frame)
            self._set_item(target.value, whole, self.evaluate(target.slice, frame), frame, value)
        elif not isinstance(target, ast.Attribute):
            super().bind(target, value, frame)
        elif isinstance(self.evaluate(target.value, frame), This):
            self.set_field(target.attr, value)
        else:
            raise Unsupported("only variables and fields can be assigned; keep what changes in a field")

    def _set_item(self, node: ast.expr, whole: Value, place: Value, frame: Frame, value: Value) -> None:
        if isinstance(whole, Seats):
            self.write(whole.slot, value, place)
        else:
            frame.variables[variables.check_unshared(frame.definition, node)] = self.replaced(whole, place, value)

    def set_field(self, name: str, value: Value) -> None:
        if not isinstance(getattr(self.shape.rules, name, None), Field) or name not in self.shape.slots:
            raise Unsupported(f"self.{name} is not a field; declare it in the class, with tg.public or tg.private")
        self.write(self.shape.slots[name], value)

    def _do_if(self, node: ast.If, frame: Frame) -> bool:
        return self.branch(
            frame, self.test(node.test, frame), self.path(node.body, frame), self.path(node.orelse, frame)
        )

    def _do_match(self, node: ast.Match, frame: Frame) -> bool:
        subject = self.evaluate(node.subject, frame)

        def attempt(case: ast.match_case) -> bool:
            frame.node = node
            captured: dict[str, Value] = {}
            body = self.path(case.body, frame)

            def matched() -> bool:
                frame.variables |= captured
                is_wanted = self.test(case.guard, frame) if case.guard else TRUE
                return self.branch(
                    frame, is_wanted, lambda: body() and self.leave(frame.targets[ast.Match], frame.variables)
                )

            return self.branch(frame, self._fits(case.pattern, subject, frame, captured), matched)

        return self.block(frame, ast.Match, lambda: all(map(attempt, node.cases)))

    def _fits(self, pattern: ast.pattern, subject: Value, frame: Frame, captured: dict[str, Value]) -> Truth:
        if isinstance(pattern, ast.MatchValue):
            check_spelling(subject, pattern.value)
            return self.truth(self.compared(ast.Eq, subject, self.evaluate(pattern.value, frame)))
        if isinstance(pattern, ast.MatchSingleton):
            return self.truth(self.identical(subject, constant(pattern.value)))
        if isinstance(pattern, ast.MatchAs):
            captured |= {pattern.name: subject} if pattern.name else {}
            return self._fits(pattern.pattern, subject, frame, captured) if pattern.pattern else TRUE
        if isinstance(pattern, ast.MatchOr) and not variables.assigned_in([pattern]):
            ways = [functools.partial(self._fits, way, subject, frame, captured) for way in pattern.patterns]
            return self.truth(self.chained(False, ways))
        if isinstance(pattern, ast.MatchSequence) and _types(subject) in ({list}, {tuple}):
            listed = Items(self.items(subject))
            is_plain = not any(isinstance(part, ast.MatchStar) for part in pattern.patterns)
            if listed.is_full and is_plain and len(listed.items) == len(pattern.patterns):
                pairs = zip(pattern.patterns, listed.items, strict=True)
                parts = [functools.partial(self._fits, part, item, frame, captured) for part, (item, _) in pairs]
                return self.truth(self.chained(True, [lambda: TRUE, *parts]))
        raise Unsupported(
            f"`case {ast.unparse(pattern)}` cannot be compiled; use values, names, _, | and tuples of the right length"
        )

    def _do_return(self, node: ast.Return, frame: Frame) -> bool:
        result = self.result_of(node.value, frame, frame.finish)
        return self.leave(frame.targets[ast.Return], frame.variables | {RESULT: result})

    def _do_break(self, node: ast.Break | ast.Continue, frame: Frame) -> bool:
        return self.leave(frame.targets[type(node)], frame.variables)

    _do_continue = _do_break

    def _loop(self, node: ast.For | ast.While, frame: Frame, turns: Callable[[Path], bool]) -> bool:
        outer = frame.targets

        def whole() -> bool:
            if not turns(functools.partial(self.block, frame, ast.Continue, self.path(node.body, frame))):
                return False
            frame.targets = outer  # a `break` after `else` leaves the loop around this one
            return self.path(node.orelse, frame)()

        return self.block(frame, ast.Break, whole)

    def _do_while(self, node: ast.While, frame: Frame) -> bool:
        turns = self.named("0")

        def turn(body: Path, go_on_if: Callable[[Truth], None]) -> bool:
            frame.node = node
            go_on_if(self.test(node.test, frame))
            self.do(f"{turns} = {turns} + 1")
            self.require(f"{turns} <= {MOST_TURNS}", "this loop does not end")
            return body()

        changed = variables.assigned_in(node.body)
        return self._loop(node, frame, lambda body: self.repeat(frame, changed, functools.partial(turn, body)))

    def _do_for(self, node: ast.For, frame: Frame) -> bool:
        def turn(body: Path, item: Value) -> bool:
            frame.node = node
            self.bind(node.target, item, frame)
            return body()

        items = self.evaluate(node.iter, frame)
        changed = variables.assigned_in([node.target, *node.body])
        return self._loop(node, frame, lambda body: self._each(items, frame, changed, functools.partial(turn, body)))

    def _each(self, whole: Value, frame: Frame, changed: Collection[str], body: Callable[[Value], bool]) -> bool:
        """Cards and long ranges get a loop. All else is unrolled."""
        if isinstance(whole, Either) and len(kinds := _types(whole)) and all(isinstance(c, Mask) for c in whole.cases):
            whole = whole if Trick in kinds else Mask(self.number(self.cases(whole, lambda c: Number(c.code))).code)
        if is_constant(whole) and isinstance(run := value_of(whole), range):
            is_long = run.step == 1 and len(run) > _MOST_UNROLLED_RANGE
            whole = Span(self.within(constant(run.start)), self.within(constant(run.stop))) if is_long else whole
        if isinstance(whole, Mask) and whole.kind is Trick:
            places = Span(Number("0", 0, 0), self.length_of_trick(whole))
            return self._each(places, frame, changed, lambda place: body(self.card_of_trick(place)))
        if isinstance(whole, Span | Mask):
            return self._stepping(whole, frame, changed, body)
        source = self.turns(whole) if not isinstance(whole, Stream) else whole.source
        if isinstance(whole, Stream):
            self.use(whole)
        if isinstance(source, Generator):
            return self._generate(source, 0, frame, changed, body)
        if isinstance(source, Numbered):
            return self._enumerate(source, frame, changed, body)
        for read, there in source:
            with self.doubting(there is not TRUE):
                if not self.branch(frame, there, lambda read=read: body(read())):  # type: ignore[misc]
                    return False
        return True

    def _stepping(
        self, whole: Span | Mask, frame: Frame, changed: Collection[str], body: Callable[[Value], bool]
    ) -> bool:
        if isinstance(whole, Span):
            start, stop = whole.start, whole.stop
            if stop.high - start.low > MOST_TURNS:
                self.require(f"{stop.code} - {start.code} <= {MOST_TURNS}", f"a loop may take {MOST_TURNS:,} turns")
            left = self.named(start.code)
            more, item, rest = f"{left} < {stop.code}", left, f"{left} + 1"
        else:
            left = self.named(whole.code)
            more, item, rest = f"{left} != 0", f"first({left})", f"{left} ^ 1 << first({left})"

        def turn(go_on_if: Callable[[Truth], None]) -> bool:
            go_on_if(self.ranged(f"int({more})", 0, 1, True))
            code = self.named(item)
            self.do(f"{left} = {rest}")
            if isinstance(whole, Mask):
                return body(self.load(self.shape.held, code))
            return body(Number(code, whole.start.low, max(whole.stop.high - 1, whole.start.low)))

        return self.repeat(frame, changed, turn)

    def _enumerate(
        self, source: Numbered, frame: Frame, changed: Collection[str], body: Callable[[Value], bool]
    ) -> bool:
        counter = f"<{self.new_name()}>"
        frame.variables[counter] = source.start

        def turn(item: Value) -> bool:
            number = frame.variables[counter]
            frame.variables[counter] = self.binary(ast.Add, number, constant(1))
            return body(full([number, item]))

        goes_on = self._each(source.items, frame, [*changed, counter], turn)
        frame.variables.pop(counter, NONE)
        return goes_on

    def _generate(
        self, source: Generator, depth: int, frame: Frame, changed: Collection[str], body: Callable[[Value], bool]
    ) -> bool:
        if depth == len(source.loops):
            return body(check_item(self.evaluate(source.element, source.frame)))
        loop = source.loops[depth]
        rest = functools.partial(self._generate, source, depth + 1, frame, changed, body)

        def turn(item: Value) -> bool:
            is_kept = self.is_kept(loop, item, source.frame)
            with self.doubting(is_kept is not TRUE):
                return self.branch(frame, is_kept, rest)

        return self._each(self.evaluate(loop.iter, source.frame) if depth else source.first, frame, changed, turn)
