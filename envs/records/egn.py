"""Euchre Game Notation, versions 1.0 to 1.4."""

import re
import warnings
from typing import Any

from trickgym.envs.core.cards import SUIT_NAMES, spelling
from trickgym.envs.records.checks import RecordError, RecordWarning, comments_in, expect, located, take, texts
from trickgym.envs.records.match import Match, RecordedHand, add_hand, check_finished, ending, left_out
from trickgym.envs.records.unknown import UNKNOWN
from trickgym.envs.support.errors import show, whole_number
from trickgym.envs.tables.game import Game

FILE_TYPE = "Euchre Game Notation"
_NEWEST = (1, 4)
_SEATS = 4
_HAND_SIZE = 5
_MOST_DEALS = 100
_BIDDING = "EUCHRE_BIDDING"
_PLAY = "TRICK_PLAY"
_CALLS = {"Pass": "pass", "Order": "order"} | {name[0]: name for name in SUIT_NAMES}
_LONGEST = {"title": 128, "description": 1024, "gameId": 64, "date": 64}  # the metadata that is kept
_LONGEST_NAME = 64
_LONGEST_COMMENT = 1024
_MOST_COMMENTS = 50
_DATE = r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)|[T ]\d\d:\d\d(:\d\d(\.\d+)?)?)"
# Its rules that are options of ours, with its defaults; and those that we play only one way.
_OPTIONS = {
    "std": ("stick_the_dealer", True),
    "canadian": ("forced_alone", False),
    "defend_alone": ("defend_alone", False),
    "winning_score": ("target", 10),
    "loner_lead": ("loner_lead", "LEFT_OF_DEALER"),
}
_FIXED = {"min_rank": 9, "num_deals": 0, "loner_march_score": 4, "loner_euchred_score": 2, "num_players": _SEATS}
_FIXED |= dict.fromkeys(
    ("farmers", "partners_best", "go_under", "joker", "allow_no_trump", "fast_break", "four_trick_tokens"), False
)

# Version 1.0's names for what later versions call otherwise.
_RENAMED = {
    "matchId": "gameId",
    "player_cards": "playerCards",
    "card_exchanges": "cardExchanges",
    "calls_annotations": "callAnnotations",
    "tricks_annotations": "playAnnotations",
}
# For each kind of object, the keys that a match keeps or that follow from its play.
_KEPT = {
    "file": {"fileType", "version", "metadata", "deals"},
    "metadata": {*_LONGEST, "players", "initialScore", "finalScore", "ruleset"},
    "player": {"name"},
    "deal": {"dealNumber", "initialState", "phases"},
    "initialState": {"dealer", "upCard", "playerCards"},
    _BIDDING: {"phaseNumber", "type", "calls", "isAlone", "aloneDefender", "discard", "callAnnotations"},
    _PLAY: {"phaseNumber", "type", "tricks", "isAlone", "initialLead", "playAnnotations"},
}


def _is_blank(value: Any) -> bool:
    return value in (None, "", {}) or (isinstance(value, list) and all(entry == "" for entry in value))


def _part(given: dict[str, Any], kind: str, lost: set[str]) -> dict[str, Any]:
    """One of a file's objects, under today's names. What a match has no place for is added to `lost`."""
    part: dict[str, Any] = {}
    for key, value in given.items():
        name = _RENAMED.get(key, key)
        if name in part and _is_blank(value):
            continue
        if not _is_blank(part.get(name)) and part[name] != value:
            raise RecordError(f"it gives {name} twice, under its old name and its new one, and they differ")
        part[name] = value
        if name not in _KEPT[kind] and not _is_blank(value):
            lost.add("alternative lines" if name == "alternativeLines" else f"{show(name)} entries")
    return part


def _game(ruleset: dict[str, Any]) -> Game:
    for rule, value in ruleset.items():
        if rule not in _OPTIONS and (rule not in _FIXED or value != _FIXED[rule]):
            raise RecordError(f"it uses a rule that trickgym lacks: {show(rule)} is {show(value)}")
    options = {ours: take(ruleset, rule, type(default), default) for rule, (ours, default) in _OPTIONS.items()}
    with located("its winning_score or loner_lead is a rule that trickgym lacks"):
        return Game("euchre", **options | {"loner_lead": str(options["loner_lead"]).lower()})


def _card(text: Any) -> str:
    """The notation also writes a nine as `N`, and a card that nobody saw as `Xx`."""
    if expect(text, str, "a card").strip().upper() == "XX":
        return UNKNOWN
    name = spelling(re.sub(r"^\s*N(?=[CDHS♣♦♥♠])", "9", text, flags=re.IGNORECASE))
    if not name.isupper() and re.fullmatch(r"[LRB]|[78N9TJQKAX][SsHhCcDdxtngh]", text):
        raise RecordError(f"{show(text)} is a symbolic card, and trickgym reads only real ones")
    return name


def _calls(game: Game, dealer: int, bidding: dict[str, Any], play: dict[str, Any] | None) -> list[str]:
    """Our actions before the first lead. One call there can be several decisions here."""
    if bidding.get("cardExchanges"):
        raise RecordError("it uses a rule that trickgym lacks: cardExchanges")
    actions = []
    for call in texts(take(bidding, "calls", list, []), "calls"):
        word = call.strip().capitalize() if len(call.strip()) > 1 else call.strip().lower()
        if word not in _CALLS:
            raise RecordError(f"the call {show(call)} is not one of {', '.join(_CALLS)}, and no-trump is not played")
        actions.append(_CALLS[word])
    if not actions or actions[-1] == "pass":
        return actions
    maker = (dealer + len(actions)) % _SEATS
    ordered = actions[-1] == "order"
    declared = play is not None or "isAlone" in bidding
    alone = take(bidding, "isAlone", bool, False) or take(play or {}, "isAlone", bool, False)
    if ordered and game.options["forced_alone"] and maker == (dealer + 2) % _SEATS:
        alone = True
    else:
        discard = take(bidding, "discard", str, "")
        if ordered and (discard or declared):
            actions.append(_card(discard) if discard else UNKNOWN)
        if declared:
            actions.append("alone" if alone else "together")
    defender = take(bidding, "aloneDefender", int, -1)
    if alone and game.options["defend_alone"]:
        answers = {(maker + 1) % _SEATS: ["alone"], (maker + 3) % _SEATS: ["together", "alone"], -1: ["together"] * 2}
        if defender not in answers:
            raise RecordError(f"aloneDefender is {show(defender)}, which is not a defender's seat")
        if play is not None or "aloneDefender" in bidding:
            actions += answers[defender]
    elif defender != -1 and alone:
        raise RecordError("it has an aloneDefender, but its ruleset has no defend_alone")
    return actions


def _add_deal(match: Match, deal: Any) -> None:
    if isinstance(deal, str):
        raise RecordError("it is a bit-packed deal, which trickgym does not read; save the file unpacked")
    lost = left_out(match)
    deal = _part(expect(deal, dict, "a deal"), "deal", lost)
    start = _part(take(deal, "initialState", dict), "initialState", lost)
    dealer = whole_number("dealer", take(start, "dealer", int), 0, _SEATS - 1)
    given = take(start, "playerCards", list, None) or [[]] * _SEATS
    hands = [[_card(card) for card in expect(hand, list, "a player's cards") if card != ""] for hand in given]
    phases = {take(expect(phase, dict, "a phase"), "type", str): phase for phase in take(deal, "phases", list)}
    if phases.keys() - {_BIDDING, _PLAY} or len(phases) < len(deal["phases"]):
        raise RecordError(f"its phases must be one {_BIDDING} and at most one {_PLAY}")
    phases = {kind: _part(phase, kind, lost) for kind, phase in phases.items()}
    bidding = phases.get(_BIDDING, {})
    play = phases.get(_PLAY)
    calls = _calls(match.game, dealer, bidding, play)
    tricks = [list(map(_card, expect(trick, list, "a trick"))) for trick in take(play or {}, "tricks", list, [])]
    tricks = [trick for trick in tricks if trick]
    forced = calls[:2] == ["pass", "order"] and match.game.options["forced_alone"]
    active = _SEATS - calls.count("alone") - forced
    upcard = _card(take(start, "upCard", str))
    if upcard == UNKNOWN:
        raise RecordError("its upCard is unknown, and a hand cannot be followed without it")
    for number, trick in enumerate(tricks, 1):
        if UNKNOWN in trick:
            raise RecordError(f"trick {number} has an unknown card, so nobody can tell who took it")
        if len(trick) > active or (len(trick) < active and number < len(tricks)):
            raise RecordError(f"trick {number} has {len(trick)} cards, and {active} seats are playing")
    add_hand(
        match,
        {
            "dealer": dealer,
            "hands": [hand + [UNKNOWN] * (_HAND_SIZE - len(hand)) for hand in hands],
            "upcard": upcard,
        },
        calls + [card for trick in tricks for card in trick],
        comments_in(bidding, "callAnnotations") | comments_in(play or {}, "playAnnotations", len(calls)),
    )


def read(document: dict[str, Any], source: str) -> Match:
    if document["fileType"] != FILE_TYPE:
        raise RecordError(f"its fileType is {show(document['fileType'])}, not {FILE_TYPE!r}")
    version = re.fullmatch(r"(\d{1,4})\.(\d{1,4})(\.\d+)?", take(document, "version", str))
    if not version or not (1, 0) <= (int(version[1]), int(version[2])) <= _NEWEST:
        raise RecordError(f"it has version {show(document['version'])}, and trickgym reads 1.0 to 1.{_NEWEST[1]}")
    lost: set[str] = set()
    metadata = _part(take(_part(document, "file", lost), "metadata", dict), "metadata", lost)
    players = [
        take(_part(p, "player", lost), "name", str) if type(p) is dict else expect(p, str, "a player")
        for p in take(metadata, "players", list, [])
    ]
    about = {key: value for key in _LONGEST if (value := take(metadata, key, str, ""))}
    game = _game(take(metadata, "ruleset", dict, {}))
    with located("initialScore"):
        scores = 2 * (take(metadata, "initialScore", list, None) or [0, 0])
        Match(game, scores)
    match = Match(game, scores, players, about)
    deals = take(document, "deals", list)
    left_out(match).update(lost)
    for number, deal in enumerate(deals):
        if match.done:
            message = f"the game ends after {number} deals, so the last {len(deals) - number} are left out"
            warnings.warn(f"{source}: {message}; is its starting score right?", RecordWarning, stacklevel=2)
            break
        with located(f"hand {number + 1} (dealNumber {number})"):
            _add_deal(match, deal)
            if number + 1 < len(deals):
                check_finished(match)
    stated = metadata.get("finalScore")
    if stated and stated != match.scores[:2]:
        message = f"its finalScore is {show(stated)}, but the play comes to {match.scores[:2]}"
        warnings.warn(f"{source}: {message}", RecordWarning, stacklevel=2)
    return match


def _short(text: str, longest: int, what: str) -> str:
    if len(text) > longest:
        raise RecordError(f"{FILE_TYPE} holds a {what} of at most {longest} characters, and {show(text)} is longer")
    return text


def _their_card(name: str) -> str:
    return name[0] + name[1].lower()


def _annotations(hand: RecordedHand, first_play: int, calls: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """A comment on a discard or on going alone joins those on the call that made trump."""
    on_calls: dict[str, list[str]] = {}
    on_plays: dict[str, list[str]] = {}
    for move, said in sorted(hand.comments.items()):
        where, key = (on_calls, max(min(move, calls - 1), 0)) if move < first_play else (on_plays, move - first_play)
        where.setdefault(str(key), []).extend(_short(comment, _LONGEST_COMMENT, "comment") for comment in said)
        if len(where[str(key)]) > _MOST_COMMENTS:
            raise RecordError(f"{FILE_TYPE} holds at most {_MOST_COMMENTS} comments on a move")
    return {"callAnnotations": on_calls} if on_calls else {}, {"playAnnotations": on_plays} if on_plays else {}


def _deal(match: Match, number: int) -> dict[str, Any]:
    hand = match.hands[number]
    theirs = {ours: call for call, ours in _CALLS.items()}
    calls = [theirs[action] for action in hand.actions if action in theirs]
    t = ending(match, number)[0]
    first_play = int(t["moves"]) - int(t["gone"]).bit_count()
    active = int(t["active"])
    bidding: dict[str, Any] = {"phaseNumber": 0, "type": _BIDDING, "calls": calls}
    if t["alone"] or t["together"]:
        bidding["isAlone"] = bool(t["alone"])
    if t["buried"] and hand.actions[len(calls)] != UNKNOWN:
        bidding["discard"] = _their_card(hand.actions[len(calls)])
    if t["alone"] and match.game.options["defend_alone"] and t["to_play"]:
        bidding["aloneDefender"] = (int(t["alone"]) & ~(1 << int(t["maker"]))).bit_length() - 1
    on_calls, on_plays = _annotations(hand, first_play, len(calls))
    cards = list(map(_their_card, hand.actions[first_play:]))
    phases = [bidding | on_calls]
    if cards:
        tricks = [cards[at : at + active] for at in range(0, len(cards), active)]
        phases.append({"phaseNumber": 1, "type": _PLAY, "tricks": tricks} | on_plays)
    known = [[_their_card(card) for card in held if card != UNKNOWN] for held in hand.deal["hands"]]
    start = {"dealer": hand.deal["dealer"], "upCard": _their_card(hand.deal["upcard"]), "playerCards": known}
    return {"dealNumber": number, "initialState": start, "phases": phases}


def write(match: Match) -> dict[str, Any]:
    if match.game.name != "euchre":
        raise RecordError(f"{FILE_TYPE} cannot hold {match.game.name}")
    if len(match.hands) > _MOST_DEALS:
        raise RecordError(f"{FILE_TYPE} holds at most {_MOST_DEALS} deals, and this game has {len(match.hands)}")
    ruleset = {rule: match.game.options[ours] for rule, (ours, _) in _OPTIONS.items()}
    about = {key: _short(match.about[key], longest, key) for key, longest in _LONGEST.items() if key in match.about}
    if not re.fullmatch(_DATE, about.get("date", ""), re.ASCII):
        about.pop("date", None)
    lost = [f"its {show(key)}" for key in match.about if key not in about]
    if not match.game.options["discard_upcard"]:
        lost.append("the rule discard_upcard=False")
    if lost:
        warnings.warn(f"{FILE_TYPE} cannot hold {', or '.join(lost)}, as given", RecordWarning, stacklevel=3)
    metadata = about | {
        "players": [_short(name, _LONGEST_NAME, "name") for name in match.players],
        "initialScore": match.starting_scores[:2],
        "ruleset": ruleset | {"loner_lead": ruleset["loner_lead"].upper()},
    }
    deals = [_deal(match, number) for number in range(len(match.hands))]
    return {"fileType": FILE_TYPE, "version": f"1.{_NEWEST[1]}", "metadata": metadata, "deals": deals}
