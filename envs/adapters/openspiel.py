"""One hand as an OpenSpiel game. Chance deals the cards here, and our kernels play them.

Chance picks the dealer, then the hand's size if it can vary, then each seat's cards, then any upcard and any stock.
A seat's cards come in rising order, so that the tree holds each deal once. To chance, twins are different cards.
"""

import functools
import math
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyspiel

from trickgym.envs.core import loops
from trickgym.envs.core.options import COMMON
from trickgym.envs.games import SHIPPED
from trickgym.envs.jit.bits import positions
from trickgym.envs.jit.record import Array, fields
from trickgym.envs.kit.shape import MOST_SEATS
from trickgym.envs.support.errors import IllegalAction, InputError
from trickgym.envs.tables import text
from trickgym.envs.tables.deals import card_numbers, face_down_in_stock
from trickgym.envs.tables.game import Game, check_seat, engine_of
from trickgym.envs.tables.table import Table, record_of, table_of
from trickgym.envs.tables.view import View, visible_record

_REMEMBERED = 1 << 15  # deals and information states, which solvers visit again and again
_TERMINAL = int(pyspiel.PlayerId.TERMINAL)
_SEQUENCE = "sizes_"  # a parameter is a number or a word, so an option of (2, 3) is written sizes_2_3


def _parameters(game: Game) -> dict[str, Any]:
    options = {name: value for name, value in game.options.items() if all(name != option.name for option in COMMON)}
    return {
        name: _SEQUENCE + "_".join(map(str, value)) if isinstance(value, tuple) else value
        for name, value in options.items()
    }


def _option(value: Any) -> Any:
    is_sequence = isinstance(value, str) and value.startswith(_SEQUENCE)
    return [int(size) for size in value.split("_")[1:]] if is_sequence else value


@functools.cache
def _size_chances(game: Game) -> dict[int, float]:
    sizes = engine_of(game).definition.shape.sizes
    return {size: times / len(sizes) for size, times in sorted(Counter(sizes).items())}


@functools.cache
def _game_type(rules: Any) -> Any:
    kind = pyspiel.GameType
    usual = Game(rules)
    name = usual.name
    is_fixed = isinstance(rules.seats, int)  # otherwise its options change them
    return kind(
        short_name=f"trickgym_{name}",
        long_name=f"trickgym {name.capitalize()}",
        dynamics=kind.Dynamics.SEQUENTIAL,
        chance_mode=kind.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kind.Information.IMPERFECT_INFORMATION,
        utility=kind.Utility.IDENTICAL if engine_of(usual).sides == 1 else kind.Utility.ZERO_SUM,
        reward_model=kind.RewardModel.TERMINAL,
        max_num_players=usual.num_seats if is_fixed else MOST_SEATS,
        min_num_players=usual.num_seats if is_fixed else 2,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters(usual),
    )


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    rules: Any  # OpenSpiel needs a class for each game

    def __init__(self, parameters: Mapping[str, Any] | None = None) -> None:
        options = {name: _option(value) for name, value in (parameters or {}).items()}
        self.game = game = Game(self.rules, **options, episode="hand")
        definition = engine_of(game).definition
        self.root = _Node(game)
        about = pyspiel.GameInfo(
            num_distinct_actions=len(game.actions),
            max_chance_outcomes=max(len(definition.deck), game.num_seats),
            num_players=game.num_seats,
            min_utility=-float(definition.largest_margin),
            max_utility=float(definition.largest_margin),
            utility_sum=None if engine_of(game).sides == 1 else 0.0,
            max_game_length=engine_of(game).most_moves,
        )
        super().__init__(_game_type(self.rules), about, _parameters(game))

    def __setstate__(self, description: str) -> None:
        """OpenSpiel pickles a game as its description, and would rebuild only the part that is in C++."""
        parameters = pyspiel.game_parameters_from_string(description)
        del parameters["name"]
        SpielGame.__init__(self, parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        return bridge, (self.game,)

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return 3 + self.game.num_seats * max(_size_chances(self.game)) + face_down_in_stock(self.game)

    def make_py_observer(self, kind: Any = None, parameters: Any = None) -> "_Observer | None":
        """None, as OpenSpiel expects, for a kind of observation other than all that one seat sees."""
        if parameters:
            raise InputError("these games' observers take no parameters")
        if kind and not (kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER):
            return None
        return _Observer(self.game, bool(kind and kind.perfect_recall))

    def state_at(self, table: Table) -> "SpielState":
        """The state with this table's deal and moves, and so with their history."""
        deal = table.deal
        outcomes = [deal["dealer"]]
        if len(_size_chances(self.game)) > 1:
            outcomes.append(len(deal["hands"][0]))
        cards = [card for hand in deal["hands"] for card in hand]
        if "upcard" in deal:
            cards.append(deal["upcard"])
        dealt, stock = card_numbers(self.game, cards, deal.get("stock", ()))
        state = self.new_initial_state()
        for action in (*outcomes, *dealt, *stock, *map(engine_of(self.game).number, table.history)):
            state.apply_action(action)
        return state


class _Node(NamedTuple):
    """All of a state. It never changes, so OpenSpiel's clones share it. Its serialised states name this class."""

    game: Game
    dealer: int = -1
    size: int = 0  # of a hand
    dealt: tuple[int, ...] = ()
    record: bytes = b""  # once the cards are dealt
    player: int = int(pyspiel.PlayerId.CHANCE)
    legal: int = 0
    returns: tuple[float, ...] = ()
    edition: str = ""  # of that record

    def __deepcopy__(self, memo: object) -> "_Node":
        return self

    def records(self) -> Array:
        if not self.record:
            raise InputError("the cards are still being dealt")
        return np.frombuffer(bytearray(self.record), engine_of(self.game).blank.dtype)

    def holding(self, records: Array, player: int, returns: tuple[float, ...] = ()) -> "_Node":
        engine = engine_of(self.game)
        return _Node(*self[:4], records.tobytes(), player, engine.legal(records), returns, engine.state.edition)


@functools.lru_cache(maxsize=_REMEMBERED)
def _chance_outcomes(node: _Node) -> dict[int, float]:
    seats = node.game.num_seats
    engine = engine_of(node.game)
    if node.dealer < 0:
        return dict.fromkeys(range(seats), 1 / seats)
    if not node.size:
        return _size_chances(node.game)
    if len(node.dealt) == seats * node.size and engine.definition.upcard_is_the_dealers:
        return dict.fromkeys(node.dealt[node.dealer * node.size :][: node.size], 1 / node.size)
    held = min(len(node.dealt), seats * node.size) % node.size
    wanted = node.size - held if len(node.dealt) < seats * node.size else 1
    left = [
        n
        for n in positions(engine.definition.shape.all_cards)
        if n not in node.dealt and (not held or n > node.dealt[-1])
    ]
    hands = math.comb(len(left), wanted)
    lowest = left[: len(left) - wanted + 1]
    return {card: math.comb(len(left) - place, wanted - 1) / hands for place, card in enumerate(lowest, 1)}


@functools.lru_cache(maxsize=_REMEMBERED)
def _after_chance(node: _Node, outcome: int) -> _Node:
    game = node.game
    sizes = _size_chances(node.game)
    if outcome not in _chance_outcomes(node):
        raise IllegalAction(f"{outcome} is not among the chance outcomes")
    if node.dealer < 0:
        return node._replace(dealer=outcome, size=min(sizes) if len(sizes) == 1 else 0)
    if not node.size:
        return node._replace(size=outcome)
    node = node._replace(dealt=(*node.dealt, outcome))
    in_hands = game.num_seats * node.size
    definition = engine_of(game).definition
    has_upcard = definition.upcards(node.size) > 0
    if len(node.dealt) < in_hands + has_upcard + face_down_in_stock(game):
        return node
    cards = [definition.deck[card] for card in node.dealt]
    deal = {"dealer": node.dealer, "hands": [cards[at : at + node.size] for at in range(0, in_hands, node.size)]}
    if has_upcard:
        deal["upcard"] = cards[in_hands]
    if definition.shape.draws:
        deal["stock"] = cards[in_hands + has_upcard :]
    table = Table(game, deal=deal)
    return node.holding(record_of(table), table.seat)


def _after_move(node: _Node, action: int) -> _Node:
    engine = engine_of(node.game)
    records = node.records()
    rewards = np.zeros(node.game.num_seats)
    player = loops.move[engine.state](records, engine.number(action), rewards, records)
    if player == loops.ILLEGAL:
        raise IllegalAction(text.why_illegal(node.game, records, action))
    if player == loops.HAND_OVER:
        return node.holding(records, _TERMINAL, tuple(rewards.tolist()))
    return node.holding(records, player)


def _after(node: _Node, action: int) -> _Node:
    return (_after_move if node.record else _after_chance)(node, action)


@functools.lru_cache(maxsize=_REMEMBERED)
def _key_of(game: Game, seat: int, visible: bytes) -> str:
    return View(game, _Node(game, record=visible).records(), seat).key


class SpielState(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self._node = game.root

    def _now(self) -> _Node:
        """A state that was serialised with another layout of the record is played again from its history."""
        node = self._node
        if node.record and node.edition != engine_of(node.game).state.edition:
            self._node = functools.reduce(_after, self.history(), _Node(node.game))
        return self._node

    def view(self, player: int) -> View | None:
        """None while the cards are being dealt."""
        return View(self._node.game, self._now().records(), player) if self._node.record else None

    def key(self, player: int) -> str:
        game = self._node.game
        if not self._node.record:
            return f"seat {player}, dealing"
        loops.hide_table[engine_of(game).state](records := self._now().records(), check_seat(game, player))
        return _key_of(game, player, records.tobytes())

    def current_player(self) -> int:
        return self._node.player

    def is_terminal(self) -> bool:
        return self._node.player == _TERMINAL

    def returns(self) -> list[float]:
        return list(self._node.returns or [0.0] * self._node.game.num_seats)

    def _legal_actions(self, player: int) -> list[int]:
        return positions(self._node.legal)

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(_chance_outcomes(self._node).items())

    def _apply_action(self, action: int) -> None:
        self._node = _after(self._now(), action)

    def _action_to_string(self, player: int, action: int) -> str:
        node = self._node
        if player != pyspiel.PlayerId.CHANCE:
            return node.game.actions[action]
        which = "the other " if engine_of(node.game).definition.shape.has_twins and action % 2 else ""
        dealing = f"deal {which}{engine_of(node.game).names[action]}" if node.size else f"hand size {action}"
        return f"dealer {action}" if node.dealer < 0 else dealing

    def resample_from_infostate(self, player: int, chance: Callable[[], float]) -> "SpielState":
        """A state that the player cannot tell from this one, drawn uniformly. Undealt cards move too."""
        view = View(self._node.game, self._now().records(), player)
        return bridge(view.game).state_at(view.sample(int(chance() * 2**53)))

    def __str__(self) -> str:
        node = self._now()
        if node.record:
            return str(table_of(node.game, node.records()))
        dealt = " ".join(engine_of(node.game).names[card] for card in node.dealt)
        return f"dealer {node.dealer}, hand size {node.size}, dealt {dealt}"


class _Observer:
    """With `recall`, the observation is followed by the seat and by every move, a card put away unseen last."""

    def __init__(self, game: Game, recall: bool) -> None:
        self._recall = recall
        self._columns = np.array([*map(engine_of(game).number, engine_of(game).names), -1])  # by move
        shapes: dict[str, tuple[int, ...]] = {"observation": (game.observation_size,)}
        if recall:
            shapes["seat"] = (game.num_seats,)
            shapes["moves"] = (engine_of(game).most_moves, len(game.actions) + 1)
        sizes = list(map(math.prod, shapes.values()))
        self.tensor = np.zeros(sum(sizes), np.float32)
        parts = np.split(self.tensor, np.cumsum(sizes)[:-1])
        self.dict = {name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=True)}

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor.fill(0)
        if view := state.view(player):
            self.dict["observation"][:] = view.observe()
            if self._recall:
                t = fields(visible_record(view))
                self.dict["seat"][player] = self.dict["moves"][
                    np.arange(t.moves), self._columns[t.history[: t.moves]]
                ] = 1

    def string_from(self, state: SpielState, player: int) -> str:
        return state.key(player) if self._recall else str(state.view(player) or "dealing")


@functools.cache
def _class_for(rules: Any) -> type[SpielGame]:
    made = type(Game(rules).name.title().replace("_", ""), (SpielGame,), {"rules": rules, "__module__": __name__})
    pyspiel.register_game(_game_type(rules), made)
    return made


for _class in map(_class_for, SHIPPED.values()):
    globals()[_class.__name__] = _class  # for pickle


@functools.cache
def bridge(game: Game) -> SpielGame:
    return _class_for(game.rules)(_parameters(game))
