"""Several cards at once. The rules ask for one at a time, so a sampled deal shows how many they will ask for."""

from typing import NamedTuple

from trickgym.envs.core.state import NOBODY, PLAYING
from trickgym.envs.jit.record import fields
from trickgym.envs.tables.table import Table, record_of
from trickgym.envs.tables.view import View, visible_record


class Wanted(NamedTuple):
    number: int  # of cards to pass or put away in a row; 0 if the move is of another kind
    to: int | None = None  # the seat that gets them


def is_same_question(table: Table, later: Table) -> bool:
    return all(record_of(table)[name] == record_of(later)[name] for name in ("seat", "phase", "hands_played"))


def cards_wanted(view: View) -> Wanted:
    t = fields(visible_record(view))
    if t.phase <= PLAYING or not set(view.legal_actions()) & set(view.hand):
        return Wanted(0)
    start = view.sample()
    table, places = start.copy(), list[int]()
    while is_same_question(start, table):
        table.play(table.legal_actions()[0])
        places.append(int(record_of(table)["goes_to"][0, t.moves + len(places)]))
    number = next((at for at, place in enumerate(places) if place != places[0]), len(places))
    return Wanted(number, places[0] if places[0] > NOBODY else None)
