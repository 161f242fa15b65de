"""A view as a prompt for someone who has never seen the game. It is made from the view alone."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from trickgym.envs.core.cards import SUIT_NAMES, is_call, names, spoken
from trickgym.envs.core.state import HAND, OVER, PLAYING
from trickgym.envs.kit.wording import Wording
from trickgym.envs.tables import text
from trickgym.envs.tables.account import rules_in_words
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
        facts = [*words.tags(seat), *words.shared(seat), *words.marks(seat), f"tricks taken {t.won[seat]}"]
        if seat == t.dealer:
            facts.insert(0, "dealer")
        if definition.teams and seat != you:
            facts.insert(0, "your partner" if (seat - you) % definition.teams == 0 else "an opponent")
        if t.episode != HAND:
            facts.append(f"total score {words.as_counted(t.scores[seat])}")
        yield f"- {_who(seat, you)}: {', '.join(facts)}"


def _history(game: Game, t: Any, you: int) -> Iterator[str]:
    secret_move = engine_of(game).definition.secret_move[0]
    calls, *tricks = text.stages(game, t)
    for seat, action in calls:
        card = "an unseen card" if action == text.FACE_DOWN else action
        yield f"- {_who(seat, you)} {f'said {action}' if is_call(action) else secret_move.format(card)}"
    for number, trick in enumerate(tricks, 1):
        said = "said " if len(t.played_at) else ""
        played = ", ".join(f"{_who(seat, you)} {said if is_call(move) else ''}{move}" for seat, move in trick)
        winner = _who(text.winner_of(t, number), you)
        outcome = (
            f" Taken by {winner}." if number <= t.tricks else f" So far {winner} is winning it." if t.trick else ""
        )
        yield f"- Trick {number}: {played}.{outcome}"


def _move(
    name: str, jokers: Mapping[str, str], card_notes: Mapping[str, tuple[str, str]], call_notes: Mapping[str, str]
) -> str:
    notes = [] if is_call(name) or spoken(name) == name else [jokers.get(name) or spoken(name)]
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
        yield f"You took up: {' '.join(names(t.taken_up, engine_of(game).names))}."
    if received := words.received(you):
        yield f"You were passed: {' '.join(received)}."
    for dummy in (dummy for dummy in text.dummies(t) if dummy != you):
        cards = " ".join(text.held(game, t, dummy)) or "none"
        yield f"The cards of the dummy, seat {dummy}, which {_who(t.played_by[dummy], you)} plays: {cards}"
    unseen = "face down, and you have not looked at them" if text.cards_held(t, you) else "none"
    yield f"Your cards: {' '.join(text.held(game, t, you)) or unseen}"


def _notation(game: Game) -> str:
    own = (suit for suit in engine_of(game).definition.shape.printed if suit not in SUIT_NAMES)
    return " ".join([_NOTATION, *(f"The suit {suit.letter} is {suit}." for suit in own)])


def prompt(game: Game, t: Any, you: int, legal: Sequence[str], account: Sequence[str]) -> str:
    """`account` says how a finished hand was scored."""
    words = text.wording(game, t)
    question = [
        "The game is over." if t.phase == OVER else f"It is the turn of seat {t.seat}, so you have no move to make.",
        *account,
    ]
    if legal:
        notes = text.spoken_names(game), words.card_notes(), words.call_notes(legal)
        one_by_one = [] if t.phase == PLAYING or is_call(legal[0]) else ["You are asked for one card at a time."]
        question = [
            words.prompt(legal),
            *one_by_one,
            "Legal moves:",
            *(_move(name, *notes) for name in legal),
            HOW_TO_ANSWER,
        ]
    sections = {
        f"You are playing the card game {game.name.replace('_', ' ').title()}.": [],
        "## Rules": [*rules_in_words(game), _notation(game)],
        "## Position": list(_position(game, t, you, words)),
        "## This hand so far": list(_history(game, t, you)) or ["Nobody has moved yet."],
        "## Your move": question,
    }
    return "\n\n".join("\n".join([heading, *lines]) for heading, lines in sections.items())
