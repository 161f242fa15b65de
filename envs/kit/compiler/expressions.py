"""Expressions, other than calls."""

import ast
import functools
import inspect
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from trickgym.envs.core.cards import CARD_NAME
from trickgym.envs.kit.cards import Cards, Trick
from trickgym.envs.kit.compiler import outside, prelude, variables
from trickgym.envs.kit.compiler.control import Frame
from trickgym.envs.kit.compiler.operators import is_cards
from trickgym.envs.kit.compiler.sequences import Sequences
from trickgym.envs.kit.compiler.tables import by_case
from trickgym.envs.kit.compiler.values import (
    FALSE,
    NONE,
    THIS,
    TRUE,
    Closure,
    Generator,
    Items,
    Mask,
    Method,
    Numbered,
    Seats,
    Stream,
    Table,
    This,
    Truth,
    Unsupported,
    Unusable,
    Value,
    constant,
    is_constant,
    value_of,
)

_CONTAINERS: dict[type, type] = {ast.List: list, ast.Tuple: tuple, ast.Set: set}
_CONVERSIONS: dict[int, Callable[[Any], Any]] = {ord("r"): repr, ord("s"): str, ord("a"): ascii}
_Comprehension = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp


def _formatted(value: Any, conversion: int, specification: Any) -> str:
    return format(_CONVERSIONS[conversion](value) if conversion in _CONVERSIONS else value, specification)


def check_spelling(value: Value, word: ast.expr) -> None:
    """A misspelt call or option would be false for ever, without a sign."""
    if not (isinstance(value, Table) and len(value.keys) == 1 and isinstance(word, ast.Constant)):
        return
    members = value.keys[0].members
    text = word.value
    is_as_it_came = all(a is b and isinstance(a, str | None) for a, b in zip(members, value.entries, strict=True))
    if is_as_it_came and type(text) is str and text not in members and not CARD_NAME.fullmatch(text):
        raise Unsupported(f"this is never {text!r}; it is one of {', '.join(map(str, members))}")


class Expressions(Sequences):
    def evaluate(self, node: ast.expr, frame: Frame) -> Value:
        method = getattr(self, "_on_" + type(node).__name__.lower(), None)
        if method is None:
            raise Unsupported(f"`{ast.unparse(node)}` cannot be compiled; write it out in plain statements")
        value: Value = method(node, frame)
        if isinstance(value, Unusable):
            raise Unsupported(value.reason)
        return value

    def test(self, node: ast.expr, frame: Frame) -> Truth:
        """Only whether it is true, so the parts of an `and` need not be of one kind."""
        if isinstance(node, ast.BoolOp):
            parts = [functools.partial(self.test, part, frame) for part in node.values]
            return self.truth(self.chained(isinstance(node.op, ast.And), parts))
        return self.truth(self.evaluate(node, frame))

    def chained(self, needs_all: bool, parts: Sequence[Callable[[], Value]]) -> Value:
        """`and`, or `or`."""
        first = parts[0]()
        if len(parts) == 1:
            return first
        truth = self.truth(first)
        ways = functools.partial(self.chained, needs_all, parts[1:]), lambda: self.known_to_be(not needs_all, first)
        return self.choose(truth, *(ways if needs_all else ways[::-1]))

    def _on_constant(self, node: ast.Constant, frame: Frame) -> Value:
        return constant(node.value)

    def _on_name(self, node: ast.Name, frame: Frame) -> Value:
        while node.id not in frame.variables and frame.parent:
            frame = frame.parent
        if node.id in frame.variables:
            return frame.variables[node.id]
        return self.outer(variables.outer_value(frame.function, node.id))

    def outer(self, value: Any) -> Value:
        """A function or a module is judged by the parts of it that are used."""
        is_judged_later = isinstance(value, types.FunctionType | types.ModuleType) or value is breakpoint
        is_judged_later |= inspect.ismethod(value) and value.__self__ is self.shape.rules
        if not is_judged_later and (fault := outside.fault_among(outside.reach([value], self.shape.rules))):
            raise Unsupported(fault)
        return constant(value)

    def _on_attribute(self, node: ast.Attribute, frame: Frame) -> Value:
        return self.get(self.evaluate(node.value, frame), node.attr)

    def get(self, owner: Value, name: str) -> Value:
        if isinstance(owner, This):
            member = self.member(owner, name)
            return self.apply(member.fget, THIS) if isinstance(member, property) else self.attribute(owner, name)  # type: ignore[arg-type]
        if is_cards(owner) and name == "prefer":
            return Method(Cards.prefer, owner)
        if is_cards(owner):
            self.fail(f"cards have no .{name}; they have &, |, -, ~, in, len, .prefer and loops")
        if isinstance(owner, Seats):
            self.fail(f"a field of every seat has no .{name}; make it a list first")
        return self.method_of_list(owner, name) or self._looked_for(owner, name)

    @by_case
    def _looked_for(self, owner: Value, name: str) -> Value:
        if is_cards(owner):
            return self.get(owner, name)
        found = self.tabulate(lambda value: getattr(value, name), owner)
        return self.outer(value_of(found)) if is_constant(owner) and is_constant(found) else found

    def _on_subscript(self, node: ast.Subscript, frame: Frame) -> Value:
        return self.subscript(self.evaluate(node.value, frame), self.evaluate(node.slice, frame))

    def _on_slice(self, node: ast.Slice, frame: Frame) -> Value:
        parts = node.lower, node.upper, node.step
        return self.tabulate(slice, *[self.evaluate(part, frame) if part else NONE for part in parts])

    def _on_binop(self, node: ast.BinOp, frame: Frame) -> Value:
        return self.binary(type(node.op), self.evaluate(node.left, frame), self.evaluate(node.right, frame))

    def _on_unaryop(self, node: ast.UnaryOp, frame: Frame) -> Value:
        if isinstance(node.op, ast.Not):
            return self.negated(self.test(node.operand, frame))
        return self.unary(type(node.op), self.evaluate(node.operand, frame))

    def _on_boolop(self, node: ast.BoolOp, frame: Frame) -> Value:
        parts = [functools.partial(self.evaluate, part, frame) for part in node.values]
        return self.chained(isinstance(node.op, ast.And), parts)

    def _on_ifexp(self, node: ast.IfExp, frame: Frame) -> Value:
        ways = (functools.partial(self.evaluate, part, frame) for part in (node.body, node.orelse))
        return self.choose(self.test(node.test, frame), *ways)

    def _on_compare(self, node: ast.Compare, frame: Frame) -> Value:
        nodes = [node.left, *node.comparators]
        values = [self.evaluate(node.left, frame)]

        def link(at: int) -> Value:
            values.append(self.evaluate(nodes[at + 1], frame))
            kind, left, right = type(node.ops[at]), values[at], values[at + 1]
            if kind in (ast.Eq, ast.NotEq):
                check_spelling(left, nodes[at + 1])
                check_spelling(right, nodes[at])
            if kind not in (ast.Is, ast.IsNot, ast.In, ast.NotIn):
                return self.compared(kind, left, right)
            holds = self.truth(
                self.identical(left, right) if kind in (ast.Is, ast.IsNot) else self.contains(right, left)
            )
            return self.negated(holds) if kind in (ast.IsNot, ast.NotIn) else holds

        return self.chained(True, [functools.partial(link, at) for at in range(len(node.ops))])

    def _on_joinedstr(self, node: ast.JoinedStr, frame: Frame) -> Value:
        return self.tabulate(lambda *parts: "".join(parts), *[self.evaluate(part, frame) for part in node.values])

    def _on_formattedvalue(self, node: ast.FormattedValue, frame: Frame) -> Value:
        value = self.evaluate(node.value, frame)
        specification = self.evaluate(node.format_spec, frame) if node.format_spec else constant("")
        return self.tabulate(_formatted, value, constant(node.conversion), specification)

    def _on_dict(self, node: ast.Dict, frame: Frame) -> Value:
        if None in node.keys:
            raise Unsupported("** cannot be compiled; join dicts with |")
        parts = [
            self.evaluate(part, frame) for pair in zip(node.keys, node.values, strict=True) for part in pair if part
        ]
        return self.tabulate(lambda *given: dict(zip(given[::2], given[1::2], strict=True)), *parts)

    def _on_list(self, node: ast.List | ast.Tuple | ast.Set, frame: Frame) -> Value:
        return self.listing(self.spread(node.elts, frame), _CONTAINERS[type(node)])

    _on_tuple = _on_set = _on_list

    def spread(self, nodes: Iterable[ast.expr], frame: Frame) -> list[tuple[Value, Truth]]:
        items: list[tuple[Value, Truth]] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += self.items(self.evaluate(node.value, frame))
            else:
                items.append((self.evaluate(node, frame), TRUE))
        return items

    def _on_lambda(self, node: ast.Lambda, frame: Frame) -> Value:
        given = node.args
        positional = [*given.posonlyargs, *given.args]
        pairs = [*zip(positional[len(positional) - len(given.defaults) :], given.defaults, strict=True)]
        defaults = [*pairs, *zip(given.kwonlyargs, given.kw_defaults, strict=True)]
        return Closure(node, frame, {name.arg: self.evaluate(value, frame) for name, value in defaults if value})

    def _on_generatorexp(self, node: _Comprehension, frame: Frame) -> Stream:
        element = ast.Tuple([node.key, node.value]) if isinstance(node, ast.DictComp) else node.elt
        names = variables.assigned_in(loop.target for loop in node.generators)
        inner = Frame(frame.function, {name: Unusable(f"{name} has no value yet") for name in names}, frame)
        return Stream(
            Generator(element, node.generators, inner, self.evaluate(node.generators[0].iter, frame)), self.loop
        )

    def _on_listcomp(self, node: ast.ListComp, frame: Frame) -> Value:
        return self.listed(self._on_generatorexp(node, frame))

    def _on_setcomp(self, node: ast.SetComp, frame: Frame) -> Value:
        return self.listing(self.items(self._on_generatorexp(node, frame)), set)

    def _on_dictcomp(self, node: ast.DictComp, frame: Frame) -> Value:
        return self.tabulate(dict, Items(self.items(self._on_generatorexp(node, frame))))

    @by_case
    def listed(self, whole: Value) -> Value:
        """`list`. Cards that are only picked out stay a mask, which spares an item for each card of the deck."""
        source = whole.source if isinstance(whole, Stream) else None
        cards = whole
        if isinstance(source, Generator) and len(source.loops) == 1 and isinstance(source.element, ast.Name):
            cards = source.first if source.element.id == getattr(source.loops[0].target, "id", None) else whole
        if not isinstance(cards, Mask) or cards.kind is Trick:
            return self.listing(self.items(whole))
        if not source:
            return Mask(cards.code, list)
        picked = self.bits(self.apply(prelude.union, Mask("0"), whole)).code
        return Mask(self.named(f"{picked} & {cards.code}") if self.shape.has_twins else picked, list)

    def bind(self, target: ast.expr, value: Value, frame: Frame) -> None:
        if isinstance(target, ast.Name):
            frame.variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List) and not any(isinstance(e, ast.Starred) for e in target.elts):
            for inner, part in zip(target.elts, self.unpacked(value, len(target.elts)), strict=True):
                self.bind(inner, part, frame)
        else:
            raise Unsupported(f"`{ast.unparse(target)}` cannot be assigned here; use plain names, and slices")

    def use(self, stream: Stream) -> None:
        if stream.is_used or stream.loop is not self.loop:
            raise Unsupported("a generator is used up as it is read, so it can be used only once; make it a list")
        stream.is_used = True

    def items_of_stream(self, stream: Stream) -> Sequence[tuple[Value, Truth]]:
        self.use(stream)
        source = stream.source
        if isinstance(source, Generator):
            return self._generated(source, 0)
        if isinstance(source, Numbered):
            return self.numbered(self.items(source.items), source.start)
        found = (self.only_if(there, lambda read=read: [(read(), TRUE)]) for read, there in source)  # type: ignore[misc]
        return [item for items in found for item in items]

    def is_kept(self, loop: ast.comprehension, item: Value, frame: Frame) -> Truth:
        self.bind(loop.target, item, frame)
        return self.test(ast.BoolOp(ast.And(), [ast.Constant(True), *loop.ifs]), frame)

    def _generated(self, source: Generator, depth: int) -> Sequence[tuple[Value, Truth]]:
        if depth == len(source.loops):
            return [(self.evaluate(source.element, source.frame), TRUE)]
        loop = source.loops[depth]

        def turn(read: Callable[[], Value]) -> Sequence[tuple[Value, Truth]]:
            return self.only_if(self.is_kept(loop, read(), source.frame), lambda: self._generated(source, depth + 1))

        whole = self.evaluate(loop.iter, source.frame) if depth else source.first
        found = (self.only_if(there, functools.partial(turn, read)) for read, there in self.turns(whole))
        return [(item, there) for items in found for item, there in items if there is not FALSE]
