"""What the page is told. Cards reach it only through views, until a hand is over and its score is explained."""

from collections.abc import Iterable
from typing import Any

from trickgym.agents.games import spread_of
from trickgym.agents.search.agent import Estimate, is_too_close
from trickgym.envs.core.cards import is_call, names
from trickgym.envs.core.state import PLAYING
from trickgym.envs.jit.record import fields
from trickgym.envs.kit.wording import Wording
from trickgym.envs.tables import text
from trickgym.envs.tables.account import account
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import past_of
from trickgym.envs.tables.view import View, visible_record
from trickgym.web.choosing import Wanted, cards_wanted
from trickgym.web.sitting import PERSON, Sitting

_NO_CHOICES = {"legal": [], "reasons": {}, "playsFor": PERSON, "wanted": Wanted(0)._asdict()}
_LARGE_SPREAD = 5  # of a hand's margin; past it, a hint needs one decimal and not two


def _cards(trick: list[text.Move]) -> list[dict[str, Any]]:
    return [{"seat": seat, "card": card} for seat, card in trick]


def _choices(view: View) -> dict[str, Any]:
    """The person's legal actions, and the reason against each other card or call."""
    game = view.game
    legal = view.legal_actions()
    t = fields(visible_record(view))
    hand = text.held(game, t, text.turn_of(t))
    candidates = hand if legal[0] in hand else engine_of(game).definition.calls
    reasons = {
        name: text.broken_rule(game, visible_record(view), engine_of(game).number(name))
        for name in candidates
        if name not in legal
    }
    return {"legal": legal, "reasons": reasons, "playsFor": text.turn_of(t), "wanted": cards_wanted(view)._asdict()}


def _without_repeats(phrases: list[str]) -> list[str]:
    """Leave out one that another says too, as "passed" says "pass", and "last bid 1 clubs" says "bid 1 clubs"."""
    phrases = list(dict.fromkeys(phrases))
    return [one for one in phrases if not any(f" {one}" in f" {other}" for other in phrases if other != one)]


def _tags(words: Wording, phrases: Iterable[str]) -> list[dict[str, Any]]:
    return [{"text": phrase, "notable": phrase.startswith(words.notable)} for phrase in phrases]


def _is_news(fact: str, words: Wording) -> bool:
    """Trump has its own sign, and an upcard may be lying on the table."""
    return fact != f"trump {words.game.trump}" and not (words.shows_upcard() and fact.startswith("upcard"))


def _advice(sitting: Sitting) -> dict[str, Any] | None:
    """How to read the hints."""
    if not sitting.hints:
        return None
    game = sitting.table.game
    best, *others = sorted(sitting.hints, key=lambda hint: -hint["value"])
    gaps = {hint["action"]: Estimate(best["value"] - hint["value"], hint["error"]) for hint in others}
    return {
        "best": best["action"],
        "close": [action for action, gap in gaps.items() if is_too_close(gap)],
        "decimals": 1 if spread_of(game) > _LARGE_SPREAD else 2,
        "forTheMatch": game.options["episode"] == "match",
    }


def _seat(sitting: Sitting, t: Any, words: Wording, seat: int) -> dict[str, Any]:
    game = sitting.table.game
    roles = words.tags(seat) + words.marks(seat)
    calls = [action for by, action in text.moves_of(game, t)[sitting.asked_since :] if by == seat and is_call(action)]
    said = calls[-1:] if t.phase > PLAYING and not t.to_play else []
    hand = None
    if sitting.face_up(seat):
        hand = text.held(game, fields(visible_record(View(game, sitting.shown, seat))), seat)
    return {
        "name": sitting.places[seat],
        "agent": sitting.seating[seat],
        "score": words.as_counted(t.scores[seat]),
        "shared": list(map(text.label, words.shared(seat))),
        "tricks": int(t.won[seat]),
        "held": text.cards_held(t, seat),
        "hand": hand,
        "roles": roles,
        "tags": _tags(words, _without_repeats([text.label(tag) for tag in roles + said])),
        "dealer": bool(seat == t.dealer),
        "toAct": not sitting.pause and seat == sitting.table.seat,
        "cheer": words.cheers().get(seat),
    }


def scene(sitting: Sitting) -> dict[str, Any]:
    table = sitting.table
    game = table.game
    definition = engine_of(game).definition
    view = View(game, sitting.shown, PERSON)
    t = fields(visible_record(view))
    words, legal = definition.wording(t), view.legal_actions()
    seats = [_seat(sitting, t, words, seat) for seat in range(game.num_seats)]

    tricks = text.calls_and_tricks(game, t)[1]
    finished = tricks[: t.tricks]
    current = finished.pop() if sitting.pause and finished else next(iter(tricks[t.tricks :]), [])
    last_winner = None
    if finished:
        last_winner = current[0].seat if current else int(t.winner)
    is_decided = table.done and definition.teams != 1
    in_sight = {card for seat in seats for card in seat["hand"] or ()} | {card for trick in tricks for _, card in trick}

    return {
        "version": sitting.version,
        "game": game.name,
        "options": dict(game.options),
        "moves": sitting.moves_made,
        "hand": sitting.hand_number,
        "hands": words.match_length() if game.options["episode"] == "match" else None,
        "target": game.options.get("target") if game.options["episode"] == "match" else None,
        "lowestWins": words.penalties,
        "jokers": text.spoken_names(game),
        "passed": [
            {"to": int(t.goes_to[at]), "card": move.action}
            for at, move in enumerate(text.calls_and_tricks(game, t)[0])
            if move.seat == PERSON and t.goes_to[at] >= 0
        ],
        "watching": sitting.watching,
        "prompt": words.prompt(legal),
        "bids": list(words.bids()),
        "callNotes": dict(words.call_notes(legal)),
        "facts": _tags(words, (text.label(fact) for fact in words.facts() if _is_news(fact, words))),
        "upcard": definition.deck[t.upcard] if words.shows_upcard() else None,
        "trump": words.game.trump,
        "trumpSign": words.trump_sign,
        "cardNotes": {
            card: {"tag": tag, "meaning": meaning}
            for card, (tag, meaning) in words.card_notes().items()
            if card in in_sight
        },
        "putAway": [card for card in names(t.buried, definition.deck) if card != words.token_face()],
        "tokenFace": words.token_face(),
        "suits": {suit.letter: suit for suit in definition.shape.printed},
        "isAside": bool(t.phase > PLAYING and t.to_play),
        "teams": definition.teams,
        "account": account(game, sitting.shown, sitting.places) if sitting.pause == "hand" else [],
        "hints": sitting.hints,
        "advice": _advice(sitting),
        "seats": seats,
        "trick": _cards(current),
        "winner": int(t.winner) if sitting.pause and current else None,
        "lastTrick": _cards(finished[-1]) if finished else [],
        "lastWinner": last_winner,
        "sheet": [list(map(words.as_counted, ended["points"][0, : game.num_seats])) for ended in past_of(table)],
        "pause": sitting.pause,
        "done": table.done,
        "winners": [seat for seat, score in enumerate(table.scores) if is_decided and score == max(table.scores)],
        "canUndo": sitting.can_undo,
        **(_choices(view) if sitting.persons_turn else _NO_CHOICES),
    }
