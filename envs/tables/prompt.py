"""A view as a prompt for someone who has never seen the game. It is made from the view alone."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from trickgym.envs.core.cards import is_call, names, spoken
from trickgym.envs.core.state import HAND, OVER
from trickgym.envs.kit.explaining import in_brief
from trickgym.envs.kit.wording import Wording
from trickgym.envs.tables import text
from trickgym.envs.tables.game import Game, engine_of

HOW_TO_ANSWER = 'End your reply with a line that starts with "Move:" and names one of the legal moves.'
_NOTATION = (
    "A card is written as its rank and then its suit: T is the ten, and C, D, H and S are clubs, diamonds, hearts and "
    "spades. Turns go clockwise, from each seat to the next higher one and round to seat 0. Left means next in turn."
)


def _who(seat: int, you: int) -> str:
    return f"seat {seat} (you)" if seat == you else f"seat {seat}"


def _seats(game: Game, t: Any, you: int, words: Wording) -> Iterator[str]:
    definition = engine_of(game).definition
    for seat in range(game.num_seats):
        facts = [*text.roles(game, t, seat), *words.marks(seat), f"tricks taken {t.won[seat]}"]
        if definition.teams and seat != you:
            facts.insert(0, "your partner" if (seat - you) % definition.teams == 0 else "an opponent")
        if t.episode != HAND:
            facts.append(f"total score {t.scores[seat]}")
        yield f"- {_who(seat, you)}: {', '.join(facts)}"


def _history(game: Game, t: Any, you: int) -> Iterator[str]:
    secret_move = engine_of(game).definition.secret_move[0]
    calls, tricks = text.calls_and_tricks(game, t)
    for seat, action in calls:
        card = "an unseen card" if action == text.FACE_DOWN else action
        yield f"- {_who(seat, you)} {f'said {action}' if is_call(action) else secret_move.format(card)}"
    for number, trick in enumerate(tricks, 1):
        played = ", ".join(f"{_who(seat, you)} {card}" for seat, card in trick)
        winner = _who(tricks[number][0].seat if number < len(tricks) else t.winner, you)
        outcome = f"Taken by {winner}" if number <= t.tricks else f"So far {winner} is winning it"
        yield f"- Trick {number}: {played}. {outcome}."


def _move(name: str, card_notes: Mapping[str, tuple[str, str]], call_notes: Mapping[str, str]) -> str:
    notes = [] if is_call(name) else [spoken(name)]
    notes += [card_notes[name][1]] if name in card_notes else []
    notes += [call_notes[name]] if name in call_notes else []
    return f"- {name} ({'; '.join(notes)})" if notes else f"- {name}"


def _position(game: Game, t: Any, you: int, words: Wording) -> Iterator[str]:
    length = words.match_length()
    yield f"You are seat {you} of {game.num_seats}."
    if t.episode != HAND:
        yield f"This is hand {t.hands_played + (t.phase != OVER)}{f' of {length}' if length else ''}."
    if facts := words.facts():
        yield f"In this hand: {'; '.join(facts)}."
    yield from _seats(game, t, you, words)
    yield from words.card_order()
    if you == t.taker and t.taken_up:
        yield f"You took up: {' '.join(names(t.taken_up, game.actions))}."
    if received := words.received(you):
        yield f"You were passed: {' '.join(received)}."
    yield f"Your cards: {' '.join(text.held(game, t, you)) or 'none'}"


def prompt(game: Game, t: Any, you: int, legal: Sequence[str]) -> str:
    words = text.wording(game, t)
    question = [
        "The game is over." if t.phase == OVER else f"It is the turn of seat {t.seat}, so you have no move to make."
    ]
    if legal:
        notes = words.card_notes(), words.call_notes(legal)
        question = [words.prompt(legal), "Legal moves:", *(_move(name, *notes) for name in legal), HOW_TO_ANSWER]
    sections = {
        f"You are playing the card game {game.name.replace('_', ' ').title()}.": [],
        "## Rules": [*in_brief(game.rules, game.options), _NOTATION],
        "## Position": list(_position(game, t, you, words)),
        "## This hand so far": list(_history(game, t, you)) or ["Nobody has moved yet."],
        "## Your move": question,
    }
    return "\n\n".join("\n".join([heading, *lines]) for heading, lines in sections.items())
