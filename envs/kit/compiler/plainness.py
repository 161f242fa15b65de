"""Whether a game is *plain*: its moves show nothing of a hidden hand, except that it lacks some cards.

That holds if hidden cards reach only the legal moves, and reach those only as a hand that is cut down by public sets.
It is read from the kernels' unchecked source. Whatever is not known to be harmless counts against it, and costs only
the sampler's time.
"""

import ast
from collections import defaultdict

# How much a value can show, from least to most.
PUBLIC, HAND, PART, PREFERRED, SECRET = range(5)
_SECRET_FIELDS = ("undealt", "buried", "taken_up")
_GIVE_SECRETS = ("exchanges_chosen", "exchanges_first_put_away", "exchanges_put_away_by_the_seat")
_TAKE_SECRETS = ("exchanges_chosen", "exchanges_bury", "exchanges_take_up")
_TELL = ("exchanges_give", "exchanges_pick_up", "exchanges_show", "exchanges_replace", "exchanges_tell")


class _Reading:
    def __init__(self, source: str, may_count: bool) -> None:
        self._may_count = may_count
        self.nodes = list(ast.walk(ast.parse(source)))
        self._given: dict[str, list[ast.expr]] = defaultdict(list)
        for node in self.nodes:
            match node:
                case ast.Assign([ast.Name(name)], value):
                    self._given[name].append(value)
        self._levels: dict[str, int] = defaultdict(int)
        before = None
        while before != self._levels:
            before = dict(self._levels)
            for name in sorted(self._given, key=lambda name: self._given[name][-1].lineno):
                self._levels[name] = max(map(self.level, self._given[name]))

    def _only(self, name: str) -> ast.expr | None:
        return self._given[name][0] if len(self._given.get(name, ())) == 1 else None

    def _is_preference(self, test: str, wanted: str, cards: str) -> bool:
        """Whether these make up `Cards.prefer`, of a public set."""
        match self._only(test), self._only(wanted):
            case (
                ast.Call(ast.Name("int"), [ast.Compare(ast.Name(tested), [ast.NotEq()], [ast.Constant(0)])]),
                ast.BinOp(ast.Name(whole), ast.BitAnd(), mask),
            ):
                is_assigned_once = self._only(cards) is not None
                return (tested, whole) == (wanted, cards) and is_assigned_once and self.level(mask) == PUBLIC
        return False

    def level(self, node: ast.AST) -> int:
        match node:
            case ast.Name(name):
                return self._levels.get(name, PUBLIC)
            case ast.Subscript(ast.Attribute(attr="hands"), seat) if self.level(seat) == PUBLIC:
                return HAND
            case ast.Attribute(attr=field) if field in _SECRET_FIELDS:
                return SECRET
            case ast.BinOp(value, ast.Add(), ast.Constant(0)):
                return self.level(value)
            case ast.BinOp(left, ast.BitAnd(), right):
                least, most = sorted((self.level(left), self.level(right)))
                return SECRET if least else most and max(most, PART)
            case ast.Call(ast.Name(name)) if name in _GIVE_SECRETS:
                return SECRET
            case ast.Call(ast.Name("count"), [cards]) if self._may_count and self.level(cards) == HAND:
                return PUBLIC
            case ast.Call(ast.Name("either"), [test, a, b]) if self.level(test) == PUBLIC:
                return max(self.level(a), self.level(b))
            case ast.Call(ast.Name("either"), [ast.Name(test), ast.Name(a), ast.Name(b)]) if self._is_preference(
                test, a, b
            ):
                return max(self._levels[b], PREFERRED)
        return SECRET if any(map(self.level, ast.iter_child_nodes(node))) else PUBLIC


def tells_nothing(source: str, most_returned: int) -> bool:
    """Whether a kernel's course and all that it writes are public, and its result shows no more than that.

    The size of a hand is public, but the sampler asks for the legal moves of hands of other sizes.
    """
    reading = _Reading(source, may_count=most_returned == PUBLIC)
    for node in reading.nodes:
        match node:
            case ast.If(test) | ast.While(test) if reading.level(test):
                return False
            case ast.Assign([ast.Attribute() | ast.Subscript() as place], value):
                if reading.level(place) or reading.level(value):
                    return False
            case ast.Call(ast.Name(name), [ast.Name("t"), *given]):
                if name in _TELL or (name not in _TAKE_SECRETS and any(map(reading.level, given))):
                    return False
            case ast.Return(value) if value and reading.level(value) > most_returned:
                return False
    return True
