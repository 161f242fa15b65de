"""Hands in which some cards are not known.

The engine needs a whole deal, so the gaps get stand-ins that fit the play. Those are guesses: `Match` keeps
them out of everything that it presents as fact.
"""

import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from trickgym.envs.core.cards import names
from trickgym.envs.core.state import PLAYING
from trickgym.envs.jit.record import fields
from trickgym.envs.records.checks import RecordError, located, texts
from trickgym.envs.tables.deals import Deal, card_number, read_deal, write_deal
from trickgym.envs.tables.game import Game, engine_of
from trickgym.envs.tables.table import Table, record_of
from trickgym.envs.tables.text import FACE_DOWN, broken_rule, place_in_hand

UNKNOWN = FACE_DOWN


class Partial(NamedTuple):
    deal: Deal  # with all that the play shows, and UNKNOWN for the rest
    actions: list[str]
    voids: list[set[str]]  # the cards that each seat cannot have kept
    taker: int  # the seat that discarded, or -1


def has_unknown(deal: Any, actions: list[str]) -> bool:
    hands = deal.get("hands")
    return UNKNOWN in actions or (
        isinstance(hands, list) and any(type(hand) is list and UNKNOWN in hand for hand in hands)
    )


def _guess_table(game: Game, deal: Deal, known: list[list[str]], size: int) -> Table:
    """A table with the right dealer, upcard and size. Its hands are for `trace` to overwrite."""
    upcard = game.actions[card_number(game, deal.get("upcard"))]
    spare = iter(card for card in engine_of(game).cards if card != upcard and not any(card in hand for hand in known))
    hands = [hand + [next(spare, upcard) for _ in range(size - len(hand))] for hand in known]
    table = Table(game.replace(episode="hand"))
    write_deal(table.game, record_of(table), deal | {"hands": hands})
    return table


def trace(game: Game, deal: Deal, actions: list[str]) -> Partial:
    """Follow the play to see who held each card that is shown."""
    if not (engine_of(game).definition.turns_up and engine_of(game).definition.is_hand_tuned):
        raise RecordError(f"a {game.name} hand cannot be scored with unknown cards")
    listed = [texts(hand, "a hand") for hand in deal["hands"]] if type(deal.get("hands")) is list else []
    size = max(map(len, listed), default=0)
    if any(len(hand) != size for hand in listed) or size > len(engine_of(game).definition.deck):
        raise RecordError(f"every hand must list the same number of cards, with {UNKNOWN} for each unknown one")
    known = [[game.actions[card_number(game, card)] for card in hand if card != UNKNOWN] for hand in listed]
    table = _guess_table(game, deal, known, size)
    deal = read_deal(game, record_of(table))
    t = fields(record_of(table))
    failures: list[list[tuple[int, set[str], str]]] = [[] for _ in known]  # to follow: the move, the suit, the fault
    faults: list[tuple[int, str]] = []  # a revoke shows only later, so the hand is followed on and the first is told
    used: dict[str, int] = {}
    taker = -1
    for move, action in enumerate(actions):
        seat = table.seat
        where = place_in_hand(t)
        discarding = t.to_bury > 0
        taker = seat if discarding else taker
        with located(where):
            number = engine_of(game).number(table.legal_actions()[0] if action == UNKNOWN and discarding else action)
        name = game.actions[number]
        if action != UNKNOWN and name in engine_of(game).definition.deck and (discarding or t.phase == PLAYING):
            if fault := _claim(name, seat, known, size, used, deal["upcard"], seat == t.taker):
                faults.append((move, f"{where}: {fault}"))
            faults += [(earlier, revoke) for earlier, suit, revoke in failures[seat] if name in suit]
            t.hands[seat] = 1 << number
            if t.led and not t.led >> number & 1:
                revoke = f"{where}: {broken_rule(game, record_of(table), number)}"
                failures[seat].append((move, set(names(t.led, game.actions)), revoke))
        if name not in table.legal_actions():
            faults.append((move, f"{where}: {broken_rule(game, record_of(table), number)}"))
            break
        table.play(number)
    if faults:
        raise RecordError(min(faults)[1])
    voids = [{card for _, suit, _ in failed for card in suit} for failed in failures]
    actions = [action if action == UNKNOWN else game.actions[engine_of(game).number(action)] for action in actions]
    if UNKNOWN in actions and len(known[taker]) == size:
        left = [card for card in [*known[taker], deal["upcard"]] if card not in used]
        actions = [left[0] if action == UNKNOWN and len(left) == 1 else action for action in actions]
    hands = [sorted(hand, key=engine_of(game).number) + [UNKNOWN] * (size - len(hand)) for hand in known]
    return Partial(deal | {"hands": hands}, actions, voids, taker)


def _claim(
    card: str, seat: int, known: list[list[str]], size: int, used: dict[str, int], upcard: str, took_upcard: bool
) -> str | None:
    """Note that `seat` has put down `card`, which it must therefore have held. Returns why it cannot have."""
    if card in used:
        return f"{card} has already been put down, by seat {used[card]}"
    used[card] = seat
    if card in known[seat] or (card == upcard and took_upcard):
        return None
    if card == upcard or len(known[seat]) == size or any(card in hand for hand in known):
        return f"seat {seat} does not hold {card}"
    known[seat].append(card)
    return None


def _assign(slots: list[list[str]]) -> list[str] | None:
    """A different card for each slot from among its own, by augmenting paths."""
    holder: dict[str, int] = {}

    def place(slot: int, tried: set[str]) -> bool:
        for card in sorted(slots[slot], key=holder.__contains__):
            if card not in tried:
                tried.add(card)
                if card not in holder or place(holder[card], tried):
                    holder[card] = slot
                    return True
        return False

    return sorted(holder, key=holder.__getitem__) if all(place(slot, set()) for slot in range(len(slots))) else None


def completions(game: Game, partial: Partial, seed: int | None) -> Iterator[tuple[Deal, list[str]]]:
    """Random whole deals with their actions, one for each card that an unknown discard may have been."""
    deal, actions, voids, taker = partial
    chance = random.Random(seed)
    shown = {deal["upcard"]}.union(*deal["hands"])
    spare = [card for card in engine_of(game).cards if card not in shown]
    gaps = [
        (seat, place) for seat, hand in enumerate(deal["hands"]) for place, card in enumerate(hand) if card == UNKNOWN
    ]
    discards: list[int | None] = [None]  # places in the taker's hand, where the upcard comes last
    if UNKNOWN in actions:
        cards = [*deal["hands"][taker], deal["upcard"]]
        discards = [place for place, card in enumerate(cards) if card == UNKNOWN or card not in actions]
        chance.shuffle(discards)
    for discard in discards:
        chance.shuffle(spare)
        drawn = _assign([[c for c in spare if gap == (taker, discard) or c not in voids[gap[0]]] for gap in gaps])
        if drawn is not None:
            fill = iter(drawn)
            hands = [[next(fill) if card == UNKNOWN else card for card in hand] for hand in deal["hands"]]
            thrown = UNKNOWN if discard is None else [*hands[taker], deal["upcard"]][discard]
            yield deal | {"hands": hands}, [thrown if action == UNKNOWN else action for action in actions]
