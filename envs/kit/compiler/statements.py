"""Statements and calls. Every call is compiled into its caller, so each of a game's kernels is one function."""

import ast
import functools
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path as FilePath
from typing import Any

from trickgym.envs.jit.bits import index
from trickgym.envs.jit.compile import Kernel
from trickgym.envs.jit.faults import fault
from trickgym.envs.kit import bridge, fields
from trickgym.envs.kit.compiler import prelude, source
from trickgym.envs.kit.compiler.control import MOST_TURNS, RESULT, Frame, Path
from trickgym.envs.kit.compiler.expressions import Expressions
from trickgym.envs.kit.compiler.tables import TooMany
from trickgym.envs.kit.compiler.values import (
    CALLS,
    NONE,
    TRUE,
    Items,
    Lazy,
    Mask,
    Method,
    Number,
    Raw,
    Seats,
    Span,
    This,
    Unsupported,
    Unusable,
    Value,
    constant,
    is_constant,
    value_of,
)
from trickgym.envs.kit.fields import CARDS, Field
from trickgym.envs.kit.shape import Shape
from trickgym.envs.support.errors import RulesError

_KIT = str(FilePath(bridge.__file__).parent)
_ONLY_ANSWER = ("playable", "may_", "score", "match_over")  # these may be asked at any time, and again
_MOST_UNROLLED_RANGE = 8
_ADVICE: dict[type, str] = {
    ast.Try: "test with `if` beforehand",
    ast.Match: "use `if` and `elif`",
    ast.FunctionDef: "make it a method",
    ast.Global: "keep what changes in a field",
    ast.Nonlocal: "keep what changes in a field",
    ast.Import: "import at the top of the file",
    ast.ImportFrom: "import at the top of the file",
}


class Translator(Expressions):
    """Unless it `checks`, the rules are trusted never to make a mistake."""

    def __init__(self, shape: Shape, checks: bool) -> None:
        super().__init__(shape)
        self.checks = checks
        self.kernels: dict[str, Any] = {}  # that the code calls, by name
        self.used: set[Any] = set()  # every function that was compiled
        self._frames: list[Frame] = []
        self._faults = 0

    def where(self) -> str:
        """The line of the game's own that is being compiled."""
        for frame in reversed(self._frames):
            if frame.node and not frame.file.startswith(_KIT):
                text = ast.unparse(frame.node).partition("\n")[0]
                return f"{frame.file}, line {frame.node.lineno}, in `{text}`"  # type: ignore[attr-defined]
        return self.shape.rules.__name__

    def is_in_our_code(self) -> bool:
        file = self._frames[-1].file if self._frames else _KIT
        return file.startswith(_KIT) and file != prelude.__file__

    def require(self, holds: str, mistake: str) -> None:
        self._faults += 1
        identity = f"{self.shape.rules.__qualname__} {self._faults} {mistake}"
        message = f"{self.where()}: {mistake}. For a hand that shows it, use tg.check_game"
        self.do(f"require({holds}, {fault(message, identity)})" if self.checks else "pass")

    def changing(self, what: str) -> None:
        for frame in self._frames:
            name = frame.function.__name__
            if name.startswith(_ONLY_ANSWER) and getattr(self.shape.rules, name, None) is frame.function:
                raise Unsupported(f"{name} only answers a question, so it cannot {what}; do that in an on_ method")

    def _statements(self, statements: Sequence[ast.stmt], frame: Frame) -> bool:
        for statement in statements:
            frame.node = statement
            method = getattr(self, "_do_" + type(statement).__name__.lower(), None)
            if method is None:
                advice = _ADVICE.get(type(statement), "use assignments, `if`, `for`, `while` and `return`")
                raise Unsupported(f"this kind of statement cannot be compiled; {advice}")
            if not method(statement, frame):
                return False
        return True

    def _path(self, statements: Sequence[ast.stmt], frame: Frame) -> Path:
        return functools.partial(self._statements, statements, frame)

    def _do_pass(self, node: ast.Pass, frame: Frame) -> bool:
        return True

    def _do_expr(self, node: ast.Expr, frame: Frame) -> bool:
        if isinstance(node.value, ast.Constant):
            return True
        if isinstance(node.value, ast.Call):
            called = node.value.func
            if isinstance(called, ast.Attribute) and called.attr in ("append", "add", "remove", "extend", "discard"):
                raise Unsupported("a list or a set cannot be changed in place; use a comprehension, or + and |")
            function = self.evaluate(called, frame)
            if function in (constant(print), constant(breakpoint)):
                return True
            if function == constant(bridge.check):
                if self.checks:
                    self._assert(node.value.args[0], value_of(self.evaluate(node.value.args[1], frame)), frame)
                return True
            if is_constant(function) and isinstance(value_of(function), Kernel):
                self.changing("change the table")
            if isinstance(function, Method) or (is_constant(function) and self._has_body(value_of(function))):
                self.evaluate(node.value, frame)
                return True
        raise Unsupported("this would do nothing once compiled; only fields may change, and print is left out")

    @staticmethod
    def _has_body(function: Any) -> bool:
        return inspect.isfunction(function) or isinstance(function, Kernel) or function is setattr

    def _assert(self, test: ast.expr, mistake: str, frame: Frame) -> None:
        holds = self.test(test, frame)
        if holds != TRUE:
            self.require(self.number(holds).code, mistake)

    def _do_assert(self, node: ast.Assert, frame: Frame) -> bool:
        self._assert(node.test, str(node.msg.value) if isinstance(node.msg, ast.Constant) else "it is false", frame)
        return True

    def _do_raise(self, node: ast.Raise, frame: Frame) -> bool:
        self.require("0", "the rules raised this error")
        return False

    def _do_assign(self, node: ast.Assign | ast.AnnAssign, frame: Frame) -> bool:
        if node.value:
            value = self.evaluate(node.value, frame)
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self.bind(target, value, frame)
        return True

    _do_annassign = _do_assign

    def _do_augassign(self, node: ast.AugAssign, frame: Frame) -> bool:
        before = self.evaluate(node.target, frame)
        self.bind(node.target, self.combined(type(node.op), before, self.evaluate(node.value, frame)), frame)
        return True

    def bind(self, target: ast.expr, value: Value, frame: Frame) -> None:
        if not isinstance(target, ast.Attribute | ast.Subscript):
            return super().bind(target, value, frame)
        owner = self.evaluate(target.value, frame)
        if isinstance(target, ast.Attribute) and isinstance(owner, This):
            return self._set_field(target.attr, value)
        if isinstance(target, ast.Subscript) and isinstance(owner, Seats):
            return self.write(owner.slot, value, self.evaluate(target.slice, frame))
        raise Unsupported("only variables and fields can be assigned; to keep a value for each seat, use tg.BySeat")

    def _set_field(self, name: str, value: Value) -> None:
        if not isinstance(getattr(self.shape.rules, name, None), Field) or name not in self.shape.slots:
            raise Unsupported(f"self.{name} is not a field; declare it in the class, with tg.public or tg.private")
        self.write(self.shape.slots[name], value)

    def _do_if(self, node: ast.If, frame: Frame) -> bool:
        return self.branch(
            frame, self.test(node.test, frame), self._path(node.body, frame), self._path(node.orelse, frame)
        )

    def _do_return(self, node: ast.Return, frame: Frame) -> bool:
        return self.leave(frame.targets[ast.Return], {RESULT: self.evaluate(node.value, frame) if node.value else NONE})

    def _do_break(self, node: ast.Break | ast.Continue, frame: Frame) -> bool:
        return self.leave(frame.targets[type(node)], frame.variables)

    _do_continue = _do_break

    def _loop(self, node: ast.For | ast.While, frame: Frame, turns: Callable[[Path], bool]) -> bool:
        body = functools.partial(self.block, frame, ast.Continue, self._path(node.body, frame))
        return self.block(frame, ast.Break, lambda: turns(body) and self._statements(node.orelse, frame))

    def _do_while(self, node: ast.While, frame: Frame) -> bool:
        turns = self.named("0")

        def turn(body: Path, go_on_if: Callable[[Any], None]) -> bool:
            frame.node = node
            go_on_if(self.test(node.test, frame))
            self.do(f"{turns} = {turns} + 1")
            self.require(f"{turns} <= {MOST_TURNS}", "this loop does not end")
            return body()

        changed = source.assigned_in(node.body)
        return self._loop(node, frame, lambda body: self.repeat(frame, changed, functools.partial(turn, body)))

    def _do_for(self, node: ast.For, frame: Frame) -> bool:
        def turn(body: Path, item: Value) -> bool:
            self.bind(node.target, item, frame)
            return body()

        items = self.evaluate(node.iter, frame)
        changed = source.assigned_in(node.body)
        return self._loop(node, frame, lambda body: self._each(items, frame, changed, functools.partial(turn, body)))

    def _each(self, whole: Value, frame: Frame, changed: Collection[str], body: Callable[[Value], bool]) -> bool:
        if isinstance(whole, Lazy) and not isinstance(whole.node, ast.Lambda):
            element = whole.node.elt
            inner = self.copy_of(whole.frame)
            return self._generate(
                whole.node.generators, inner, frame, changed, lambda: body(self.evaluate(element, inner))
            )
        if (
            is_constant(whole)
            and isinstance(run := value_of(whole), range)
            and run.step == 1
            and len(run) > _MOST_UNROLLED_RANGE
        ):
            whole = Span(constant(run.start), constant(run.stop))
        items = self.items(whole)
        if items is not None:
            return all(
                self.branch(frame, self.truth(there), functools.partial(body, item), lambda: True)
                for item, there in items
            )
        if isinstance(whole, Span):
            start, stop = self.within(whole.start), self.within(whole.stop)
            if stop.high - start.low > MOST_TURNS:
                self.require(f"{stop.code} - {start.code} <= {MOST_TURNS}", f"a loop may take {MOST_TURNS:,} turns")
            left = self.named(start.code)
            domain = fields.Domain(range(start.low, max(stop.high, start.low + 1)))
            more, item, rest = f"{left} < {stop.code}", left, f"{left} + 1"
        else:
            left = self.named(self.mask(whole))
            domain = self.shape.held
            more, item, rest = f"{left} != 0", f"first({left})", f"{left} ^ 1 << first({left})"

        def turn(go_on_if: Callable[[Any], None]) -> bool:
            go_on_if(self.ranged(f"int({more})", 0, 1, True))
            value = self.load(domain, self.named(item))
            self.do(f"{left} = {rest}")
            return body(value)

        return self.repeat(frame, changed, turn)

    def _generate(
        self, loops: Sequence[ast.comprehension], inner: Frame, frame: Frame, changed: Collection[str], body: Path
    ) -> bool:
        def turn(item: Value) -> bool:
            self.bind(loops[0].target, item, inner)
            rest = functools.partial(self._generate, loops[1:], inner, frame, changed, body)
            is_kept = self.test(ast.BoolOp(ast.And(), [ast.Constant(True), *loops[0].ifs]), inner)
            return self.branch(frame, is_kept, rest, lambda: True)

        return self._each(self.evaluate(loops[0].iter, inner), frame, changed, turn) if loops else body()

    def _call(self, node: ast.Call, frame: Frame) -> Value:
        function = self.evaluate(node.func, frame)
        if function == constant(super):
            return This(source.outer_value(frame.function, "__class__"))
        arguments = self.spread(node.args, frame)
        if any(there != TRUE for _, there in arguments) or not all(keyword.arg for keyword in node.keywords):
            raise Unsupported("give the arguments one by one")
        keywords = {str(keyword.arg): self.evaluate(keyword.value, frame) for keyword in node.keywords}
        return self.call(function, [argument for argument, _ in arguments], keywords)

    def call(self, function: Value, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        if isinstance(function, Method):
            return self.inline(function.function, [function.receiver, *arguments], keywords)
        if isinstance(function, Lazy) and isinstance(function.node, ast.Lambda):
            frame = self.copy_of(function.frame)
            frame.variables |= zip((parameter.arg for parameter in function.node.args.args), arguments, strict=False)
            return self.evaluate(function.node.body, frame)
        known = value_of(function) if is_constant(function) else None
        special = None if keywords else self._special(known, arguments)
        if special is not None:
            return special
        try:
            if known is not None and getattr(known, "__module__", "") == prelude.__name__:
                raise TooMany
            names = list(keywords)

            def applied(called: Any, *given: Any) -> Any:
                count = len(arguments)
                result = called(*given[:count], **dict(zip(names, given[count:], strict=True)))
                return list(result) if hasattr(result, "__next__") else result

            return self.tabulate(applied, function, *arguments, *keywords.values())
        except TooMany:
            body = next((ours for theirs, ours in prelude.STAND_INS.items() if theirs is known), known)
            if not inspect.isfunction(body):
                raise Unsupported(
                    f"{getattr(known, '__name__', 'this')} cannot be compiled for cards, generators or large numbers; "
                    "for those there are len, sum, min, max, any, all, next, abs and loops"
                ) from None
        return self.inline(body, arguments, keywords)

    def _special(self, function: Any, arguments: Sequence[Value]) -> Value | None:
        """A call that is written out here, or None."""
        first = arguments[0] if arguments else NONE
        is_known = all(map(is_constant, arguments))
        if function is index:
            bound = value_of(arguments[1])
            if is_constant(first) and not self.is_in_our_code():
                return first
            code = first.code if isinstance(first, Number) else self.number(first).code
            self.do(f"{(name := self.new_name())} = index({code}, {bound})")
            return Number(name, 0, bound - 1)
        if isinstance(function, Kernel):
            codes = ("t" if isinstance(given, Raw) else self.number(given).code for given in arguments)
            name = f"{function.function.__module__.rpartition('.')[2]}_{function.function.__name__}"
            self.kernels[name] = function
            self.do(f"{(result := self.new_name())} = {name}({', '.join(codes)})")
            return Number(result)
        if isinstance(first, This) and not is_constant(first):
            return self._of_the_rules(function, arguments[1:])
        if function is len and isinstance(first, Mask):
            return self.ranged(f"count({first.code})", 0, len(self.shape.actions))
        if function is len and isinstance(first, Seats):
            return self.get(This(), "seats")
        if function is bool and arguments:
            return self.truth(first)
        if function is int and isinstance(first, Number):
            return self.number(first)._replace(is_bool=False)
        if function is isinstance and isinstance(first, Number):
            return constant(issubclass(int, value_of(arguments[1])))
        if function is range and not is_known and len(arguments) in (1, 2):
            return Span(*[constant(0), *arguments][-2:])
        if (function is min or function is max) and not is_known:
            items = [(given, TRUE) for given in arguments] if len(arguments) > 1 else self.items(first)
            if items and all(there == TRUE for _, there in items):
                return functools.reduce(functools.partial(self.extreme, function), (item for item, _ in items))
        if function is enumerate and not is_known and (items := self.items(first)) and len(arguments) == 1:
            return Items(
                [(Items([(constant(at), TRUE), (item, TRUE)], tuple), there) for at, (item, there) in enumerate(items)]
            )
        if (function is list or function is tuple) and isinstance(first, Lazy | Seats) and (items := self.items(first)):
            return self.listing(items, function)
        return None

    def _of_the_rules(self, function: Any, arguments: Sequence[Value]) -> Value | None:
        shape = self.shape
        if function is getattr:
            name = value_of(arguments[0], "the name of an attribute")
            return arguments[1] if len(arguments) > 1 and not hasattr(shape.rules, name) else self.get(This(), name)
        if function is setattr:
            self._set_field(value_of(arguments[0], "the name of an attribute"), arguments[1])
            return NONE
        if function is bridge.copy_field:
            self.copy(*(shape.slots[value_of(name)] for name in arguments))
            return NONE
        if function is bridge.card_numbered:
            number = self.within(arguments[0], 0, shape.held.high, "a table was moved on after its rules had failed")
            return self.load(shape.held, number.code)
        ways: dict[Any, Callable[[], Value]] = {
            fields.record_of: Raw,
            fields.shape_of: lambda: constant(shape),
            bridge.bits_of: lambda: Number(self.mask(arguments[0])),
            bridge.choices_of: lambda: Number(self.mask(arguments[0], CALLS)),
            bridge.cards_in: lambda: Mask(self.number(arguments[0]).code, CARDS),
            bridge.announced: lambda: arguments[0],
        }
        return ways[function]() if inspect.isfunction(function) and function in ways else None

    def inline(self, function: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
        if sum(frame.function is function for frame in self._frames) > (
            3 if function.__module__ == prelude.__name__ else 0
        ):
            raise Unsupported(f"{function.__name__} calls itself; write it as a loop")
        node = source.definition_of(function, self.shape.rules)
        if node.args.vararg or node.args.kwarg:
            raise Unsupported(f"{function.__name__} takes * or **; give it plain parameters, and no decorator")
        signature = inspect.signature(function)
        try:
            given = signature.bind(*arguments, **keywords).arguments
        except TypeError as error:
            raise Unsupported(f"{function.__name__}{signature} cannot be called so: {error}") from None
        variables = {name: given.get(name, constant(p.default)) for name, p in signature.parameters.items()}
        frame = Frame(function, variables, function.__code__.co_filename)
        self.used.add(function)
        self._frames.append(frame)
        self.block(frame, ast.Return, self._path(node.body, frame))
        result = frame.variables.get(RESULT, NONE)
        if isinstance(result, Unusable):
            raise Unsupported(f"what {function.__name__} returns cannot be compiled: {result.reason}")
        self._frames.pop()  # an error leaves the frames in place, for `where`
        return result

    def translate(self, function: Any, parameters: Mapping[str, Value]) -> None:
        """Write the body of a kernel whose first parameter is the record `t`."""
        try:
            result = self.inline(function, [This(), *parameters.values()], {})
            if result != NONE:
                self.do(f"return {self.number(result).code} + 0")
        except Unsupported as error:
            raise RulesError(f"{self.where()}: {error}") from None
