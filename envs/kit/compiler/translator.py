"""Calls. Each is looked up, or else compiled into its caller, so each of a game's kernels is one function."""

import ast
import contextlib
import inspect
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from trickgym.envs.jit.bits import index
from trickgym.envs.jit.compile import Kernel
from trickgym.envs.jit.faults import fault
from trickgym.envs.kit import bridge, exchanges, fields, naming
from trickgym.envs.kit.compiler import outside, prelude, source, variables
from trickgym.envs.kit.compiler.control import RESULT, Frame
from trickgym.envs.kit.compiler.forms import MOST_UNROLLED
from trickgym.envs.kit.compiler.functions import GIVE_ITERATORS, Builtins, Keywords, among
from trickgym.envs.kit.compiler.tables import TooMany
from trickgym.envs.kit.compiler.values import (
    NONE,
    THIS,
    Closure,
    DeadEnd,
    Either,
    Items,
    Mask,
    Method,
    Number,
    Raw,
    Stream,
    This,
    Unsupported,
    Unusable,
    Value,
    constant,
    is_constant,
    value_of,
)
from trickgym.envs.kit.shape import Shape
from trickgym.envs.support.errors import RulesError

Finish = Callable[[Value], Value] | None
_KIT = str(Path(bridge.__file__).parent)
# These may be asked at any time, and again.
_ONLY_ANSWER = ("playable", "may_", "score", "plays_for", "match_over", "beaten_by", "suit_to_follow")
_MOST_DEPTH = 4  # of calls of a stand-in within its own arguments


class _Iterated(list[Any]):
    """The items of an iterator that a call gave."""


def _bound(name: str, given: ast.arguments, defaults: Keywords, arguments: Sequence[Value], keywords: Keywords) -> Any:
    """The value of each parameter."""
    if given.vararg or given.kwarg:
        raise Unsupported(f"{name} takes * or **; give it plain parameters, and no decorator")
    plain = inspect.Parameter
    kinds = {plain.POSITIONAL_ONLY: given.posonlyargs, plain.POSITIONAL_OR_KEYWORD: given.args}
    parameters = [
        plain(each.arg, kind, default=defaults.get(each.arg, plain.empty))
        for kind, listed in (*kinds.items(), (plain.KEYWORD_ONLY, given.kwonlyargs))
        for each in listed
    ]
    try:
        return {**defaults, **inspect.Signature(parameters).bind(*arguments, **keywords).arguments}
    except TypeError as error:
        raise Unsupported(f"{name} cannot be called so: {error}") from None


class Translator(Builtins):
    """Unless it `checks`, the rules are trusted never to make a mistake."""

    def __init__(self, shape: Shape, checks: bool) -> None:
        super().__init__(shape)
        self.checks = checks
        self.label = shape.rules.__qualname__  # tells its faults from those of other code
        self.kernels: dict[str, Any] = {}  # that the code calls, by name
        self.used: set[Any] = set()  # every function that was compiled
        self._frames: list[Frame] = []
        self._faults = 0
        self._changes = 0
        self._returned: Any = None  # the last of the game's own functions to have done so

    def where(self) -> str:
        """The line of the game's own that is being compiled."""
        for frame in reversed(self._frames):
            if frame.node and not (file := frame.function.__code__.co_filename).startswith(_KIT):
                text = ast.unparse(frame.node).partition("\n")[0]
                return f"{file}, line {frame.node.lineno}, in `{text}`"  # type: ignore[attr-defined]
        return self.shape.rules.__name__

    def _refusal(self, error: Unsupported) -> RulesError:
        place = self.where()
        if place == self.shape.rules.__name__ and self._returned:
            code = self._returned.__code__
            place = f"{code.co_filename}, line {code.co_firstlineno}, in what `{code.co_name}` returns"
        return RulesError(f"{place}: {error}")

    def is_in_our_code(self) -> bool:
        file = self._frames[-1].function.__code__.co_filename if self._frames else _KIT
        return file.startswith(_KIT) and file != prelude.__file__

    def require(self, holds: str, mistake: str) -> None:
        self._faults += 1
        identity = f"{self.label} {self._faults} {mistake}"
        message = f"{self.where()}: {mistake}. For a hand that shows it, use tg.check_game"
        self.do(f"require({holds}, {fault(message, identity)})" if self.checks else "pass")

    def fail(self, mistake: str) -> NoReturn:
        if not self.is_doubtful:
            raise Unsupported(mistake)
        self.require("0", mistake)
        raise DeadEnd

    def changing(self, what: str) -> None:
        self._changes += 1
        for frame in self._frames:
            name = frame.function.__name__
            if name.startswith(_ONLY_ANSWER) and getattr(self.shape.rules, name, None) is frame.function:
                raise Unsupported(f"{name} only answers a question, so it cannot {what}; do that in an on_ method")

    def perform(self, node: ast.Call, frame: Frame) -> None:
        function = self.evaluate(node.func, frame) if isinstance(node.func, ast.Name) else NONE
        known = value_of(function) if is_constant(function) else None
        if known is print or known is breakpoint:
            self._leave_out([*node.args, *(keyword.value for keyword in node.keywords)], frame)
        elif known is bridge.check and self.checks:
            self.insist(node.args[0], value_of(self.evaluate(node.args[1], frame)), frame)
        elif known is not bridge.check:
            self._on_call(node, frame, is_statement=True)

    def _leave_out(self, nodes: Sequence[ast.expr], frame: Frame) -> None:
        """What is only printed or named need not compile, but it must change nothing."""
        changes, frames, loop, looked_up = self._changes, list(self._frames), self.loop, list(self.looked_up)
        for call in (inner for node in nodes for inner in ast.walk(node) if isinstance(inner, ast.Call)):
            with self.writing([]), contextlib.suppress(Unsupported, DeadEnd):
                self.evaluate(call, frame)
            self._frames, self.loop, self.looked_up = list(frames), loop, list(looked_up)
        if self._changes != changes:
            raise Unsupported("words are left out of the compiled form, so change the table in a statement of its own")

    def _named(self, is_points: bool, node: ast.Call, frame: Frame, finish: Finish) -> Value:
        if len(node.args) != 2 or node.keywords or any(isinstance(each, ast.Starred) for each in node.args):
            raise Unsupported("tg.part and tg.rule take two arguments: a value, and its words")
        value, words = node.args
        self._leave_out([words], frame)
        if is_points:  # a bool becomes a number
            value = ast.copy_location(ast.BinOp(ast.copy_location(ast.Constant(0), node), ast.Add(), value), node)
        return self.result_of(value, frame, finish)

    def result_of(self, node: ast.expr | None, frame: Frame, finish: Finish) -> Value:
        """`finish` of a value. It is compiled into each way to one, so that lists of moves need not be merged."""
        if finish and isinstance(node, ast.IfExp):
            ways = (lambda part=part: self.result_of(part, frame, finish) for part in (node.body, node.orelse))
            return self.choose(self.test(node.test, frame), *ways)
        if finish and isinstance(node, ast.Call):
            return self._on_call(node, frame, finish)
        value = self.evaluate(node, frame) if node else NONE
        return finish(value) if finish else value

    def _on_call(self, node: ast.Call, frame: Frame, finish: Finish = None, is_statement: bool = False) -> Value:
        owner = self.evaluate(node.func.value, frame) if isinstance(node.func, ast.Attribute) else None

        def called(owner: Value | None) -> Value:
            function = self.evaluate(node.func, frame) if owner is None else self.get(owner, node.func.attr)  # type: ignore[attr-defined]
            known = value_of(function) if is_constant(function) else None
            if known is super and not node.args:
                return This(variables.outer_value(frame.function, "__class__"))
            if known is bridge.bits_of or known is bridge.choices_of:
                word = self.result_of(node.args[1], frame, self.bits if known is bridge.bits_of else self.choices)
                return finish(word) if finish else word
            if known is naming.part or known is naming.rule:
                return self._named(known is naming.part, node, frame, finish)
            if is_statement and isinstance(known, Kernel):
                self.changing("change the table")
            listed = self.spread(node.args, frame)
            if not all(is_constant(there) for _, there in listed) or not all(each.arg for each in node.keywords):
                raise Unsupported("give the arguments one by one")
            arguments = [argument for argument, there in listed if value_of(there)]
            keywords = {str(keyword.arg): self.evaluate(keyword.value, frame) for keyword in node.keywords}
            if isinstance(function, Method):
                return self._inline(function.function, [function.receiver, *arguments], keywords, finish)
            result = self.call(function, arguments, keywords)
            return finish(result) if finish else result

        return self.cases(owner, called) if isinstance(owner, Either) else called(owner)

    def apply(self, function: Callable[..., Any], *arguments: Value) -> Value:
        return self._inline(function, arguments, {})

    def call(self, function: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        if isinstance(function, Method):
            return self._inline(function.function, [function.receiver, *arguments], keywords)
        if isinstance(function, Closure):
            given = _bound("the lambda", function.node.args, function.defaults, arguments, keywords)
            return self.evaluate(function.node.body, Frame(function.frame.function, given, function.frame))
        known = value_of(function) if is_constant(function) else None
        if getattr(known, "__module__", "") == prelude.__name__:
            return self._inline(known, arguments, keywords)
        takes_any = inspect.isfunction(known) or isinstance(known, Kernel) or among(known, GIVE_ITERATORS)
        if arguments and isinstance(first := arguments[0], Either) and not takes_any:
            return self.cases(first, lambda case: self.call(function, [case, *arguments[1:]], keywords))
        special = None if keywords else self._of_the_kit(known, arguments)
        if (special := special or self.builtin(known, arguments, keywords)) is not None:
            return special
        try:
            return self._looked_up(function, arguments, keywords)
        except TooMany:
            if among(known, prelude.STAND_INS):
                return self.stand_in(known, arguments, keywords)
            if not inspect.isfunction(getattr(known, "__func__", known)):
                raise Unsupported(
                    f"{getattr(known, '__name__', 'this')} cannot be compiled for cards, generators or large numbers; "
                    "for those there are len, sum, min, max, any, all, next, abs and loops"
                ) from None
        if inspect.ismethod(known):
            return self._inline(known.__func__, [constant(known.__self__), *arguments], keywords)
        return self._inline(known, arguments, keywords)

    def _looked_up(self, function: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
        """Python makes the call for every case. That is right only if it is pure, and ends."""
        rules = self.shape.rules
        tables = [self.table(value) for value in (function, *arguments, *keywords.values())]
        held = [entry for table in tables for entry in table.entries if type(entry) not in outside.ATOMS]
        before = outside.reach(held, rules)
        can_be_inlined = (
            is_constant(function) and inspect.isfunction(getattr(held[0], "__func__", held[0])) if held else False
        )
        if reason := outside.fault_among(before):
            raise TooMany if can_be_inlined and not outside.is_a_librarys(held[0]) else Unsupported(reason)
        may_loop = any(inspect.iscode(thing) for thing in before)

        def applied(called: Any, *given: Any) -> Any:
            try:
                with outside.limited() if may_loop else contextlib.nullcontext():
                    result = called(
                        *given[: len(arguments)], **dict(zip(keywords, given[len(arguments) :], strict=True))
                    )
                    return _all_of(result) if isinstance(result, Iterator) else result
            except outside.Endless:
                raise TooMany from None

        with self.writing([]) as lines:
            try:
                results = self.tabulate(applied, *tables)
            except DeadEnd:
                results = None
        if not outside.is_unchanged(before, outside.reach(held, rules)):
            raise Unsupported("this changes a list or an object in place, and only fields may change; make a new one")
        self.lines += lines
        if results is None:
            raise DeadEnd
        if self.is_in_our_code():
            return results
        if reason := outside.fault_among(outside.reach(results.possible, rules)):
            raise Unsupported(reason)
        if _Iterated not in results.types:
            return results
        if len(results.types) > 1:
            raise Unsupported("this gives a generator only in some cases; make it a list")
        return Stream(self.turns(results), self.loop)

    def _of_the_kit(self, function: Any, arguments: Sequence[Value]) -> Value | None:
        """A call that is written out here, or None."""
        first = arguments[0] if arguments else NONE
        if function is index:
            bound = value_of(arguments[1])
            code = first.code if isinstance(first, Number) else self.number(first).code
            self.do(f"{(name := self.new_name())} = index({code}, {bound})")
            return Number(name, 0, bound - 1)
        if isinstance(function, Kernel):
            return self.call_kernel(function, arguments)
        return self._of_the_rules(function, first, arguments[1:]) if isinstance(first, This) else None

    def call_kernel(self, kernel: Any, arguments: Sequence[Value]) -> Value:
        codes = ["t" if isinstance(given, Raw) else self.number(given).code for given in arguments]
        name = f"{kernel.function.__module__.rpartition('.')[2]}_{kernel.function.__name__}"
        self.kernels[name] = kernel
        self.do(f"{(result := self.new_name())} = {name}({', '.join(codes)})")
        return Number(result)

    def _of_the_rules(self, function: Any, this: This, arguments: Sequence[Value]) -> Value | None:
        shape = self.shape
        if function is getattr:
            name = value_of(arguments[0], "the name of an attribute")
            return arguments[1] if len(arguments) > 1 and not hasattr(shape.rules, name) else self.get(this, name)
        if function is setattr:
            self.set_field(value_of(arguments[0], "the name of an attribute"), arguments[1])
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
            bridge.cards_in: lambda: Mask(self.number(arguments[0]).code),
            bridge.announced: lambda: self._announced(arguments[0]),
        }
        return ways[function]() if inspect.isfunction(function) and function in ways else None

    def _meaning(self, pattern: str, code: str) -> tuple[str, ...]:
        found = re.fullmatch(pattern, self.meanings.get(code, ""))
        return found.groups() if found else ("", "")

    def _announced(self, fact: Value) -> Value:
        """Where that is how many of some fixed cards a known seat holds, the sampler is told."""
        for number in [item for item, _ in self.items(fact)] if isinstance(fact, Items) else [fact]:
            counted = self._meaning(r"count\((v\d+)\)", number.code if isinstance(number, Number) else "")[0]
            hand, cards = self._meaning(r"(v\d+) & (\(-?\d+\))", counted)
            seat, variable = self._meaning(r"t\.hands\[(\(\d\)|index\((v\d+), \d\))\]", hand)
            if seat and (not variable or self.meanings.get(variable) == "t.seat"):
                with contextlib.suppress(Unsupported):
                    self.changing("announce")
                    self.call_kernel(exchanges.tell, [Raw(), Number(seat), Number(hand), Number(cards)])
        return fact

    def _inline(self, function: Any, arguments: Sequence[Value], keywords: Keywords, finish: Finish = None) -> Value:
        depth = sum(frame.function is function for frame in self._frames)
        if depth > (_MOST_DEPTH if function.__code__.co_filename.startswith(_KIT) else 0):
            raise Unsupported(f"{function.__name__} calls itself; write it as a loop")
        if inspect.isgeneratorfunction(function):
            raise Unsupported(f"{function.__name__} uses yield; return a list, or a generator expression")
        node = source.definition_of(function, self.shape.rules)
        positional = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        pairs = zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False)
        defaults = {name: self.outer(value) for name, value in (*pairs, *(function.__kwdefaults__ or {}).items())}
        frame = Frame(function, _bound(function.__name__, node.args, defaults, arguments, keywords))
        frame.definition = node
        frame.finish = finish
        self.used.add(function)
        self._frames.append(frame)
        returns = self.block(frame, ast.Return, self.path([*node.body, ast.Return(None, lineno=node.lineno)], frame))
        result = frame.variables.get(RESULT, NONE)
        if isinstance(result, Unusable):
            raise Unsupported(f"what {function.__name__} returns cannot be compiled: {result.reason}")
        self._frames.pop()  # an error leaves the frames in place, for `where`
        if not function.__code__.co_filename.startswith(_KIT):
            self._returned = function
        if not returns:
            raise DeadEnd
        return result

    def translate(self, function: Any, parameters: Mapping[str, Value], finish: Finish = None) -> None:
        """Write the body of a kernel whose first parameter is the record `t`."""
        try:
            result = self._inline(function, [THIS, *parameters.values()], {}, finish)
            if result is not NONE:
                self.do(f"return {self.number(result).code} + 0")
        except DeadEnd:
            self.do("return 0")
        except Unsupported as error:
            raise self._refusal(error) from None


def _all_of(iterator: Iterator[Any]) -> _Iterated:
    """One that fails or goes on too long might not have been read so far."""
    try:
        items = _Iterated(itertools.islice(iterator, MOST_UNROLLED + 1))
    except Exception:
        raise TooMany from None
    if len(items) > MOST_UNROLLED:
        raise TooMany
    return items
