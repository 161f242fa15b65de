"""A recorded match in words, trick by trick."""

from collections.abc import Iterator

from trickgym.envs import text
from trickgym.envs.core.cards import is_call
from trickgym.envs.core.cards import names as names_of
from trickgym.envs.errors import printable
from trickgym.envs.game import engine_of
from trickgym.envs.jit.record import fields
from trickgym.envs.records.match import Match, ending
from trickgym.envs.records.unknown import UNKNOWN


def _hand(match: Match, number: int, seat: int | None, names: list[str]) -> Iterator[str]:
    game, hand, t = match.game, match.hands[number], fields(ending(match, number))
    width = max(map(len, names))
    yield f"Hand {number + 1}: " + ", ".join(
        [f"{names[hand.deal['dealer']]} deals", *engine_of(game).definition.headline(t)]
    )
    for other, cards in enumerate(hand.deal["hands"]):
        if seat in (None, other):
            order = sorted(
                cards,
                key=lambda card: (
                    (9,) if card == UNKNOWN else engine_of(game).definition.sort_key(t, engine_of(game).number(card))
                ),
            )
            yield f"  {names[other]:<{width}}  {' '.join(order)}"
    calls, tricks = text.calls_and_tricks(game, t)
    move = 0
    for place, moves in enumerate([calls, *tricks]):
        first, said = move, []
        for by, _ in moves:
            action = hand.actions[move]
            if place == 0 and not is_call(action):
                action = f"puts away {action if seat in (None, by) else 'a card'}"
            elif action == "pick" and seat in (None, by):
                action += f" ({' '.join(names_of(t.taken_up, game.actions))})"
            said.append(f"{names[by]} {action}")
            move += 1
        if said:
            winner = tricks[place][0].seat if place < len(tricks) else t.winner
            taken = f"; {names[winner]} takes it" if 0 < place <= t.tricks else ""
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
