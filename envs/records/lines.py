"""Our own format: one match to a line of JSON."""

from collections.abc import Sequence
from typing import Any

from trickgym.envs.records.checks import RecordError, comments_in, expect, located, take, texts
from trickgym.envs.records.match import Match, RecordedHand, add_hand, check_finished
from trickgym.envs.support.errors import show
from trickgym.envs.tables.game import Game
from trickgym.envs.tables.table import Table, record_of

FORMAT = 1


def read(document: dict[str, Any]) -> Match:
    if "format" not in document:
        raise RecordError("this is JSON, but neither a trickgym record nor Euchre Game Notation")
    if take(document, "format", int) != FORMAT:
        raise RecordError(f"it has format {show(document['format'])}, and this trickgym reads {FORMAT}: upgrade it")
    match = Match(
        Game(take(document, "game", str), **take(document, "options", dict, {})),
        take(document, "starting_scores", list, None),
        texts(take(document, "players", list, []), "players"),
        {key: expect(value, str, "each of about") for key, value in take(document, "about", dict, {}).items()},
    )
    hands = take(document, "hands", list)
    for number, hand in enumerate(hands, 1):
        with located(f"hand {number}"):
            hand = expect(hand, dict, "a hand")
            add_hand(
                match,
                take(hand, "deal", dict),
                texts(take(hand, "actions", list), "actions"),
                comments_in(hand, "comments"),
            )
            if hand.get("points") not in (None, match.hands[-1].points):
                raise RecordError(
                    f"its points are given as {show(hand['points'])}, but come to {match.hands[-1].points}"
                )
            if number < len(hands):
                check_finished(match)
    return match


def _document(game: Game, hands: Sequence[RecordedHand], **more: Any) -> dict[str, Any]:
    written = (hand._asdict() | {"comments": {str(at): said for at, said in hand.comments.items()}} for hand in hands)
    listed = [{key: value for key, value in hand.items() if value or key == "actions"} for hand in written]
    optional = {key: value for key, value in more.items() if value and any(value)}
    return {"format": FORMAT, "game": game.name, "options": dict(game.options), **optional, "hands": listed}


def of_match(match: Match) -> dict[str, Any]:
    named = match.players != Match(match.game).players
    return _document(
        match.game,
        match.hands,
        players=named and match.players,
        about=match.about,
        starting_scores=match.starting_scores,
    )


def of_table(table: Table, players: Sequence[str] = ()) -> dict[str, Any]:
    hands = [RecordedHand(*hand, {}) for hand in table.past_hands]
    if len(hands) != record_of(table)["hands_played"][0]:
        raise RecordError("this table joined its match part-way, as a sample does, and has no record of the rest")
    start = [total - sum(hand.points[seat] for hand in hands if hand.points) for seat, total in enumerate(table.scores)]
    if not table.done:
        hands.append(RecordedHand(table.deal, table.history, None, {}))
    return _document(table.game, hands, players=list(players), starting_scores=start)
