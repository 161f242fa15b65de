"""What the page is told. Cards reach it only through views, until a hand is over and its score is explained."""

from typing import Any

from trickgym.envs import text
from trickgym.envs.core.cards import is_call, names
from trickgym.envs.core.state import PLAYING
from trickgym.envs.game import engine_of
from trickgym.envs.jit.record import fields
from trickgym.envs.table import past_of
from trickgym.envs.view import View, visible_record
from trickgym.web.sitting import PERSON, Sitting


def _cards(trick: list[text.Move]) -> list[dict[str, Any]]:
    return [{"seat": seat, "card": card} for seat, card in trick]


def _choices(view: View) -> dict[str, Any]:
    """The person's legal actions, and the reason against each other card or call."""
    game, legal = view.game, view.legal_actions()
    calls = game.actions[len(engine_of(game).definition.deck) :]
    candidates = view.hand if legal[0] in view.hand else calls
    reasons = {
        name: text.broken_rule(game, visible_record(view), engine_of(game).number(name))
        for name in candidates
        if name not in legal
    }
    return {"legal": legal, "reasons": reasons}


def scene(sitting: Sitting) -> dict[str, Any]:
    table, game = sitting.table, sitting.table.game
    definition = engine_of(game).definition
    view = View(game, sitting.shown, PERSON)
    t, decoded = fields(visible_record(view)), game.decode(view.observe())
    calls, tricks = text.calls_and_tricks(game, t)
    finished = tricks[: t.tricks]
    current = finished.pop() if sitting.pause and finished else next(iter(tricks[t.tricks :]), [])
    winner = int(t.winner) if sitting.pause and current else None
    seats = [
        {
            "name": sitting.names[seat],
            "score": int(t.scores[seat]),
            "tricks": int(t.won[seat]),
            "held": text.cards_held(t, seat),
            "hand": text.held(game, fields(visible_record(View(game, sitting.shown, seat))), seat)
            if sitting.face_up(seat)
            else None,
            "roles": definition.roles(t, seat) + definition.marks(t, seat),
            "calls": [action for by, action in calls if by == seat and is_call(action)],
            "dealer": bool(seat == t.dealer),
            "toAct": not sitting.pause and seat == table.seat,
            "madeBid": sitting.pause == "hand" and "standing" in decoded and decoded["standing"][seat] == "exact",
        }
        for seat in range(game.num_seats)
    ]
    return {
        "version": sitting.version,
        "game": game.name,
        "hand": sitting.hand_number,
        "watching": sitting.watching,
        "phase": decoded["phase"],
        "facts": definition.headline(t),
        "upcard": decoded.get("upcard"),
        "upcardLive": bool(t.phase > PLAYING) and "turned down" not in " ".join(definition.headline(t)),
        "trump": decoded.get("trump"),
        "putAway": [card for card in names(t.buried, game.actions) if card != decoded.get("under")],
        "under": decoded.get("under"),
        "teams": definition.teams,
        "account": definition.account(fields(sitting.shown), sitting.places) if sitting.pause == "hand" else [],
        "hints": sitting.hints,
        "seats": seats,
        "trick": _cards(current),
        "winner": winner,
        "lastTrick": _cards(finished[-1]) if finished else [],
        "lastWinner": (current[0].seat if current else int(t.winner)) if finished else None,
        "sheet": [ended["points"][0, : game.num_seats].tolist() for ended in past_of(table)],
        "pause": sitting.pause,
        "done": table.done,
        "winners": [seat for seat, score in enumerate(table.scores) if table.done and score == max(table.scores)],
        "canUndo": sitting.can_undo,
        **(_choices(view) if sitting.persons_turn else {"legal": [], "reasons": {}}),
    }
