"""A table in words: its picture as text, and why a move is illegal."""

import itertools
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from trickgym.envs.core import sampling, tricks
from trickgym.envs.core.cards import JOKERS, is_call, names, spoken
from trickgym.envs.core.state import HIDDEN, OVER, PLAYING
from trickgym.envs.jit.bits import positions
from trickgym.envs.jit.record import Array, Snapshot, fields
from trickgym.envs.kit.wording import Wording
from trickgym.envs.tables.game import Game, engine_of

FACE_DOWN = "??"


class Move(NamedTuple):
    seat: int
    action: str


def moves_of(game: Game, t: Any) -> list[Move]:
    return [
        Move(seat, FACE_DOWN if action == HIDDEN else engine_of(game).names[action])
        for seat, action in zip(t.actors[: t.moves].tolist(), t.history[: t.moves].tolist(), strict=True)
    ]


def stages(game: Game, t: Any) -> list[list[Move]]:
    """The moves before the first card, and then each trick's, with the calls that were made on the way to them."""
    moves = moves_of(game, t)
    cards = len(positions(t.gone))
    played_at = t.played_at[:cards].tolist() if len(t.played_at) else range(len(moves) - cards, len(moves))
    ends = [move + 1 for move in played_at[t.active - 1 :: t.active]]
    first, *later = itertools.pairwise([0, played_at[0] if cards else len(moves), *ends, len(moves)])
    return [moves[slice(*first)], *(moves[start:stop] for start, stop in later if start < stop)]


def calls_and_tricks(game: Game, t: Any) -> tuple[list[Move], list[list[Move]]]:
    """The moves before the first card, and the cards of each trick. The last trick may be unfinished."""
    calls, *later = stages(game, t)
    cards = ([move for move in moves if not (len(t.played_at) and is_call(move.action))] for moves in later)
    return calls, list(filter(None, cards))


def winner_of(t: Any, trick: int) -> int:
    """Of the trick with that number, from 1; of one that is being played, so far."""
    return tricks.winner_of(Snapshot(t), trick - 1)  # type: ignore[arg-type]


def turn_of(t: Any) -> int:
    """The seat that the next move is of: the seat to act, or a dummy that it plays for."""
    return int(tricks.turn_of(t))


def dummies(t: Any) -> list[int]:
    return [seat for seat, player in enumerate(t.played_by) if player != seat]


def wording(game: Game, t: Any) -> Wording:
    return engine_of(game).definition.wording(t)


def held(game: Game, t: Any, seat: int) -> list[str]:
    """A seat's cards as a player would sort them."""
    return wording(game, t).in_order(names(t.hands[seat], engine_of(game).names))


def cards_held(t: Any, seat: int) -> int:
    """How many cards a seat holds, which everyone can count."""
    return sampling.cards_held(Snapshot(t), seat)  # type: ignore[arg-type]


def label(phrase: str) -> str:
    """A fact, a role or a call for people, with "contract 10 hearts" in place of "contract bid10_hearts"."""
    return re.sub(r"(?<=[a-z]{2})(?=\d)|_", " ", re.sub(r"(?<= )bid(?=\d)", "", phrase))


def spoken_names(game: Game) -> dict[str, str]:
    """What people call the jokers. Where there is only one, it is neither big nor little."""
    jokers = [card for card in JOKERS if card in engine_of(game).cards]
    return {card: spoken(card) if jokers[1:] else "joker" for card in jokers}


def title(game: Game, t: Any) -> str:
    return ", ".join([f"{game.name} hand {t.hands_played + (t.phase != OVER)}", *wording(game, t).headline()])


def place_in_hand(t: Any) -> str:
    return f"trick {t.tricks + 1}" if t.to_play and t.phase != OVER else "calls"


def roles(game: Game, t: Any, seat: int) -> list[str]:
    own = wording(game, t).roles(seat)
    return ["dealer", *own] if seat == t.dealer else own


def _in_words(moves: list[Move]) -> str:
    return "  ".join(f"{seat}:{action}" for seat, action in moves)


def picture(game: Game, t: Any, face_up: Collection[int]) -> str:
    """The table as text, with the hands of the `face_up` seats shown."""
    over = t.phase == OVER
    lines = [title(game, t)]
    for seat in range(game.num_seats):
        marker = ">" if seat == t.seat and not over else " "
        facts = ", ".join(roles(game, t, seat))
        cards = " ".join(held(game, t, seat)) if seat in (*face_up, *dummies(t)) else ""
        about = f"{marker} seat {seat}  score {t.scores[seat]:>3}  tricks {t.won[seat]}"
        lines.append("  ".join(filter(None, (about, cards, facts and f"({facts})"))))
    calls, *later = stages(game, t)
    if calls:
        lines.append(f"calls    {_in_words(calls)}")
    lines += [f"trick {number:<2} {_in_words(trick)}" for number, trick in enumerate(later, 1)]
    if over:
        lines.append(f"points   {' '.join(map(str, t.points[: game.num_seats]))}")
    return "\n".join(lines)


def broken_rule(game: Game, tables: Array, action: int) -> str:
    """The rule against an illegal action, naming no other card."""
    definition = engine_of(game).definition
    t = fields(tables)
    name = game.actions[action]
    if t.phase == OVER:
        return f"{name} cannot be played: the game is over"
    wants_card = engine_of(game).legal(tables) % 2**definition.first_call
    is_held = name in names(t.hands[turn_of(t)], engine_of(game).names)
    if action < definition.first_call and wants_card and not is_held:
        return f"seat {turn_of(t)} does not hold {name}"
    if reason := wording(game, t).forbids(name):
        return reason
    if t.phase == PLAYING and is_held and t.led:
        return wording(game, t).revoke(name)
    return f"{name} is not allowed now"


def legal_instead(game: Game, tables: Array) -> str:
    legal = names(engine_of(game).legal(tables), game.actions)
    return f"; legal: {', '.join(legal)}" if legal else ""


def why_illegal(game: Game, tables: Array, action: int) -> str:
    """What was wrong with an action, and what would be right."""
    return broken_rule(game, tables, action) + legal_instead(game, tables)
