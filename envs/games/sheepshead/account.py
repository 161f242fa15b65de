"""How a finished hand of Sheepshead was scored, in words. The kernels did the scoring."""

from collections.abc import Sequence
from typing import Any

from trickgym.envs.core.cards import names as names_of
from trickgym.envs.games.sheepshead.rules import CARD_POINTS, POINTS_FOR_DOUBLE, POINTS_TO_WIN
from trickgym.envs.games.sheepshead.state import CARDS, DOUBLER, HAND_SIZE, SEATS

_ALL_POINTS = 120


def _points(cards: int) -> int:
    return sum(CARD_POINTS.get(name[0], 0) for name in names_of(cards, CARDS))


def _listed(cards: int) -> str:
    return f"{' '.join(names_of(cards, CARDS))} ({_points(cards)} points)"


def unpicked(t: Any, names: Sequence[str]) -> list[str]:
    if t.all_pass == DOUBLER:
        return ["Everyone passed, so nobody scores, and a later hand will score double."]
    taken = t.card_points.tolist()
    taken[t.winner] += _points(t.undealt)
    winners = [names[seat] for seat in range(SEATS) if t.points[seat] > 0]
    return [
        "Everyone passed, so this was a leaster: of those who took a trick, the fewest card points wins.",
        f"The blind, {_listed(t.undealt)}, went with the last trick to {names[t.winner]}.",
        "; ".join(f"{names[s]} took {f'{taken[s]} points' if t.won[s] else 'no trick'}" for s in range(SEATS)) + ".",
        f"{winners[0]} scored 4, and the others paid 1." if winners else "The fewest was shared, so nobody scores.",
    ]


def _reason(t: Any, tricks: int, points: int) -> tuple[int, str]:
    """The row of the score table."""
    rows = (
        (tricks == HAND_SIZE, 3, "took every trick"),
        (tricks == 0, 3, "took no trick"),
        (points >= POINTS_FOR_DOUBLE, 2, f"reached {POINTS_FOR_DOUBLE}"),
        (points >= POINTS_TO_WIN, 1, f"reached {POINTS_TO_WIN}"),
        (points >= t.picker_safe_at, 1, f"fell short of {POINTS_TO_WIN}"),
        (True, 2, f"fell short of {t.picker_safe_at}"),
    )
    return next((stake, reason) for fits, stake, reason in rows if fits)


def picked(
    t: Any, names: Sequence[str], called: int, under: int = 0, under_winner: int = -1, cracks: int = 0
) -> list[str]:
    """`called` is the partner's card, and `under` the under card as a mask."""
    picker = int(t.taker)
    partners = [seat for seat in range(SEATS) if not t.alone and seat != picker and t.played[seat] >> called & 1]
    side = [picker, *partners]
    buried = int(t.buried) & ~under
    points = sum(int(t.card_points[seat]) for seat in side) + _points(buried)
    if under_winner in side:
        points += _points(under)
    stake, reason = _reason(t, sum(t.won[seat] for seat in side), points)
    won = bool(t.points[picker] > 0)
    paid = abs(int(t.points[picker])) // (2 if partners else 4)

    doublings = ["for losing"] if t.double_on_bump and not won else []
    doublings += ["for the crack", "for the second crack"][:cracks]
    if paid > stake << len(doublings):
        doublings.append("for a doubler")
    doubled = f", doubled {' and '.join(doublings)} to {paid}" if doublings else ""

    if partners:
        company = f"had {names[partners[0]]}, who held {CARDS[called]}, as partner"
    else:
        how = "having buried" if t.buried >> called & 1 else "holding"
        company = "played alone" if t.alone else f"had no partner, {how} {CARDS[called]}"
    face_down = f"Blind: {' '.join(names_of(t.taken_up, CARDS))}. Bury: {_listed(buried)}."
    if under:
        face_down += f" Under: {_listed(under)}, taken by {names[under_winner]}."
    return [
        f"{names[picker]} picked, and {company}.",
        face_down,
        f"Card points: the picker's side {points}, the others {_ALL_POINTS - points}.",
        f"The picker's side {reason}, so it {'wins' if won else 'loses'} a stake of {stake}{doubled}. "
        + ("The picker counts it twice, and the partner once." if partners else "A lone picker counts it four times."),
    ]
