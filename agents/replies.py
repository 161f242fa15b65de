"""Finding the move in a reply that was written in words.

A reply may mention many moves. Each mention is ranked by the words just before it, and the last of the best rank wins.
"""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from trickgym.envs.core.cards import RANK_NAMES, SUIT_NAMES, SUITS, is_call, spoken

_READ = 20_000  # characters, at each end of a longer reply
_BEFORE = 60  # characters before a mention that bear on it
_LISTED = 3
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve thirteen".split()  # noqa: SIM905
_SIGNS = {"C": "♣♧", "D": "♦♢", "H": "♥♡", "S": "♠♤"}
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")  # curly quotes and dashes
_ALSO_WORDS = ("AS", "AH", "AD")  # so they count in small letters only where a move must follow

_GAP = r"""[\s*_`"'(\[{<:=,-]*"""
_TO_IT = rf"{_GAP}(?:(?:the|my|an?|with|to|be|is|of|it|up|card|move|suit|trump|as){_GAP})*$"
_VERB = (
    r"(?:play|lead|choose|pick|select|discard|bury|pass|throw|put|lay|bid|call|name|make|say|go|use|take|follow|trump)"
    r"(?:ing|s)?(?: (?:down|away|for|suit|in))?"
)
_WILL = r"(?:i|we)(?:'ll|'m|'d| will| shall| am| would| should| must)?(?: going to| have to| want to| choose to)?"
_KEY = r"(?:final |best |my |chosen[ _])*(?:move|action|answer|choice|decision|card|bid|play|call)"
_IN_PASSING, _MENTIONED, _STRESSED, _CHOSEN, _LABELLED, _IN_JSON = range(6)
_LABEL = rf"(?:(?:^|[\n.!?])[\s*#>-]*{_KEY}[*\s]*:|\bfinal \w+ is|\\boxed\{{|<(?:answer|move)>)"
_RESOLVE = rf"{_WILL}(?: \w+ly| just| now)?(?: {_VERB})?|let'?s {_VERB}|(?:{_KEY}|best|better) (?:is|would be)"
_CUES = {
    _IN_JSON: rf"""["']{_KEY}["']\s*:{_GAP}(?:{_VERB}{_TO_IT}|$)""",
    _LABELLED: rf"{_LABEL}{_GAP}(?:(?:{_WILL} )?{_VERB})?{_TO_IT}",
    _CHOSEN: rf"\b(?:{_RESOLVE})\b{_TO_IT}",
    _IN_PASSING: (
        r"(?:\b(?:not|never|than|instead of|over|keep|keeping|keeps|save|saves|saving|hold|holding|beat|beats|against"
        rf"|seat|player)|n't|\bor)(?: to)?(?: {_VERB})?\b{_TO_IT}"
    ),
    _STRESSED: r"(?:\*\*|`)$",
}
_SUPPOSING = re.compile(r"\b(?:if|unless|when|whether)\b[^.,;:!?\n]*$", re.IGNORECASE)
_OPENS_A_SENTENCE = re.compile(rf"(?:^|[\n.!?:])(?:{_GAP}(?:so|therefore|then|thus|{_VERB})\b)*{_TO_IT}", re.IGNORECASE)
_ENDS_A_SENTENCE = re.compile(r"""[ *_`"')\]]*(?: it is)?(?:[\n.!]|$)""")


class _Mention(NamedTuple):
    rank: int
    at: int
    move: str


def _number(digits: str) -> str:
    return f"(?:{digits}|{_NUMBERS[int(digits)]})" if int(digits) < len(_NUMBERS) else digits


def _card_pattern(card: str) -> str:
    rank, suit = card[:-1], card[-1]
    if suit not in SUITS:
        return rf"(?-i:{card})|{spoken(card)}"
    short = "(?:T|10)" if rank == "T" else rank
    long = f"(?:{short}|{_number(rank) if rank.isdigit() else RANK_NAMES.get(rank, rank)})"
    name = SUIT_NAMES[SUITS.index(suit)] + "?"
    sign = f"[{_SIGNS[suit]}][\ufe0e\ufe0f]?"
    return rf"{short}{suit}|{long} ?{sign}|{sign}{short}|{long}(?:[ _-]of[ _-]|\W{{1,4}}suit\W{{1,4}}){name}"


def _call_pattern(call: str) -> str:
    """`bid7_hearts` may be written as "bid 7 hearts" or "seven hearts"."""
    parts = re.findall(r"\d+|[^\W\d_]+", call)
    if call.startswith("call_") and not is_call(call.removeprefix("call_")):
        return f"(?:call_)?(?:{_card_pattern(call.removeprefix('call_'))})"
    words = [_number(part) if part.isdigit() else part + "?" * part.endswith("s") for part in parts]
    if len(parts) > 1 and parts[1].isdigit():
        return f"(?:{words[0]}_?)?" + "[ _-]?".join(words[1:])
    return "[ _-]?".join(words)


@functools.lru_cache(maxsize=64)
def _moves_pattern(actions: tuple[str, ...], with_calls: bool) -> tuple[re.Pattern[str], list[str]]:
    """A group for each name. Cards are always among them, so that "the jack of hearts" never names a suit."""
    calls = sorted(filter(is_call, actions), key=len, reverse=True) if with_calls else []
    cards = [name for name in actions if not is_call(name)]
    called = [call for call in calls if call.startswith("call_")]
    names = [*called, *cards, *(call for call in calls if call not in called)]
    patterns = [_call_pattern(name) if is_call(name) else _card_pattern(name) for name in names]
    for name, other in (("nil", "bid0"), ("bid0", "nil")):
        if name in names and other not in names:
            patterns[names.index(name)] += "|" + _call_pattern(other)
    alternatives = "|".join(f"({pattern})" for pattern in patterns)
    return re.compile(rf"(?<![^\W_])(?:{alternatives})(?![^\W_])", re.IGNORECASE), names


def _rank(before: str, after: str) -> int:
    rank = next((rank for rank, cue in _CUES.items() if re.search(cue, before, re.IGNORECASE)), _MENTIONED)
    if rank == _CHOSEN and _SUPPOSING.search(before):
        return _MENTIONED
    stands_alone = _OPENS_A_SENTENCE.search(before) and _ENDS_A_SENTENCE.match(after)
    return _CHOSEN if stands_alone and _IN_PASSING < rank < _CHOSEN else rank


def _unlisted(found: Iterable[re.Match[str]], reply: str) -> list[re.Match[str]]:
    """Three moves in a row are a list, as when a reply repeats the hand."""
    runs: list[list[re.Match[str]]] = []
    for move in found:
        if not runs or reply[runs[-1][-1].end() : move.start()].strip(" ,"):
            runs.append([])
        runs[-1].append(move)
    return [move for run in runs if len({move.lastindex for move in run}) < _LISTED for move in run]


def _mentions(reply: str, actions: tuple[str, ...], legal: Sequence[str]) -> Iterator[_Mention]:
    pattern, names = _moves_pattern(actions, any(map(is_call, legal)))
    wants_card = not all(map(is_call, legal))
    for found in _unlisted(pattern.finditer(reply), reply):
        move = names[(found.lastindex or 0) - 1]
        start = max(found.start() - _BEFORE, 0)
        before = "…" * (start > 0) + reply[start : found.start()]
        after = reply[found.end() :][:_BEFORE]
        rank = _rank(before, after)
        is_a_word = found[0].upper() in _ALSO_WORDS and not found[0].isupper() and not _ENDS_A_SENTENCE.match(after)
        is_undecided = rank < _LABELLED and re.match(r"\W{0,3} or ", after)
        if (wants_card or is_call(move)) and not is_a_word and not is_undecided:
            yield _Mention(rank, found.start(), move)


def move_in(reply: str, actions: tuple[str, ...], legal: Sequence[str]) -> str | None:
    """The action that a reply settles on, which need not be legal; or None."""
    reply = reply.rpartition("</think>")[2]
    reply = reply if len(reply) <= 2 * _READ else f"{reply[:_READ]} … {reply[-_READ:]}"
    reply = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), reply)
    best = max(_mentions(reply.strip().translate(_PLAIN), actions, legal), default=None)
    return best.move if best and best.rank > _IN_PASSING else None
