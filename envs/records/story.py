"""A recorded match in words, trick by trick."""

import textwrap
from collections.abc import Iterator
from typing import Any

from trickgym.envs.core.cards import is_call
from trickgym.envs.core.cards import names as names_of
from trickgym.envs.jit.record import fields
from trickgym.envs.records.match import Match, ending
from trickgym.envs.records.unknown import UNKNOWN
from trickgym.envs.support.columns import columns
from trickgym.envs.support.errors import printable
from trickgym.envs.tables import text
from trickgym.envs.tables.game import Game, engine_of


def _sorted(game: Game, t: Any, cards: list[str]) -> list[str]:
    """As a player would hold them, with the unknown ones last."""
    return text.wording(game, t).in_order(card for card in cards if card != UNKNOWN) + [UNKNOWN] * cards.count(UNKNOWN)


def _hand(match: Match, number: int, seat: int | None, names: list[str]) -> Iterator[str]:
    game = match.game
    hand = match.hands[number]
    t = fields(ending(match, number))
    kitty = [card for card in names_of(t.taken_up, engine_of(game).names) if card != hand.deal.get("upcard")]
    yield f"Hand {number + 1}: " + ", ".join([f"{names[hand.deal['dealer']]} deals", *text.wording(game, t).headline()])
    dealt = [
        [names[other], " ".join(_sorted(game, t, cards))]
        for other, cards in enumerate(hand.deal["hands"])
        if seat in (None, other)
    ]
    yield from textwrap.indent(columns(dealt, "left"), "  ").splitlines()
    if seat is None and hand.deal.get("stock"):
        yield f"  Stock: {' '.join(hand.deal['stock'])}"
    move = 0
    for place, moves in enumerate(text.stages(game, t)):
        first = move
        said = []
        for by, _ in moves:
            action = hand.actions[move]
            if place == 0 and not is_call(action):
                action = engine_of(game).definition.secret_move[1].format(action if seat in (None, by) else "a card")
            elif (
                kitty
                and move + 1 == t.taken_at
                and seat in (None, t.taker)
                and not match.unknown_cards(t.taker, number)
            ):
                action += f" ({' '.join(kitty)})" if by == t.taker else f" ({names[t.taker]} takes {' '.join(kitty)})"
            said.append(f"{names[by]} {action}")
            move += 1
        if said:
            taken = f"; {names[text.winner_of(t, place)]} takes it" if 0 < place <= t.tricks else ""
            yield f"  {f'Trick {place}' if place else 'Calls'}: {', '.join(said)}{taken}"
        for at in range(first, move):
            yield from (
                f"    on {hand.actions[at] if seat is None or place else 'the calls'}: {printable(c)}"
                for c in hand.comments.get(at, ())
            )
    if hand.points is None:
        yield "  The record stops here."
    else:
        yield "  Points: " + ", ".join(f"{name} {points}" for name, points in zip(names, hand.points, strict=True))


def story(match: Match, seat: int | None = None) -> Iterator[str]:
    """Lines that are safe for a terminal, from one seat or with all hands shown."""
    names = [printable(name) for name in match.players]
    yield ": ".join(filter(None, (printable(match.about.get("title", "")), repr(match.game))))
    for number in range(len(match.hands)):
        yield ""
        yield from _hand(match, number, seat, names)
    yield ""
    totals = ", ".join(f"{name} {score}" for name, score in zip(names, match.scores, strict=True))
    yield f"{'Final score' if match.done else 'Score so far'}: {totals}"
