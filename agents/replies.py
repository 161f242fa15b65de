"""The move that a reply chooses: on its `Move:` line, in its JSON object, or as all that it says.

A move that prose only mentions is never taken, since "I cannot play QS" mentions one too.
"""

import functools
import json
import re
from collections import defaultdict
from collections.abc import Iterable

from trickgym.envs.core.cards import JOKERS, RANK_NAMES, SUIT_NAMES, SUITS, is_call, spoken

_SHORT = 120  # characters
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve thirteen".split()  # noqa: SIM905
_IN_WORDS = {str(number): word for number, word in enumerate(_NUMBERS)}
_SIGNS = {"C": "♣♧", "D": "♦♢", "H": "♥♡", "S": "♠♤"}
_PLAIN = str.maketrans("\u2019", "'", '*`"\u201c\u201d\ufe0e\ufe0f')  # phones add the last two after a suit's sign

_THOUGHT = r"(?:think|thinking|thought|reasoning)>"
_FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)
_LABEL = "(?:(?:my |final )?move|final answer) ?:"
_MOVE_LINE = re.compile(rf"(?:^[# \t]*|(?<=\w[a-z][.!] )){_LABEL}(.*)", re.I | re.MULTILINE)  # or its last sentence
_REASONS = ("reason", "reasoning", "explanation", "rationale")
_APPENDIX = re.compile(rf"[#( ]*(?:{'|'.join(_REASONS)}|alternatives?|other (?:options|moves))(?: considered)?:", re.I)
_SECOND_THOUGHTS = re.compile(r"\b(?:wait|actually|instead|better|chang|correct|final|sorry|mistake|second)", re.I)
_ANSWER_KEYS = ("move", "action", "answer", "final_move", "final_answer")
_SUBJECT_KEYS = ("card", "bid", "call", "play")  # the answer only if all else is a reason

_OPENING = (
    r"(?:(?:ok|okay|sure|alright),? )?"
    r"(?:(?:i|i'll|i will|i'd|i would|(?:i'm|i am) going to|let's|answer:|(?:my|the) (?:final )?(?:move|answer) is) )?"
)
_CHOOSING = "play|choose|pick|select|go with"
_BEFORE_A_CARD = re.compile(rf"{_OPENING}(?:(?:{_CHOOSING}|lead|discard|bury|pass) (?:my )?)?(?:the )?")
_BEFORE_A_CALL = re.compile(rf"{_OPENING}(?:(?:{_CHOOSING}|bid|call|name|say|go) )?")


def _spaced(text: str) -> str:
    """Lower-case words, with one space between each two. A hyphen joins words, but before a number it is a minus."""
    return " ".join(re.sub(r"_|(?<=\w)-(?=[a-z])|(?<=[a-z]{2})(?=\d)", " ", text.lower()).split())


def _card_spellings(card: str) -> list[str]:
    if card in JOKERS or card[-1] not in SUITS:
        return [card, spoken(card)]
    rank, suit = card[:-1], card[-1]
    short = [rank, "10"] if rank == "T" else [rank]
    long = [*short, (RANK_NAMES | _IN_WORDS).get(rank, rank)]
    signed = (form for r in short for sign in _SIGNS[suit] for form in (r + sign, f"{r} {sign}", sign + r))
    return [*(r + suit for r in short), *signed, *(f"{r} of {SUIT_NAMES[SUITS.index(suit)]}" for r in long)]


def _call_spellings(call: str) -> list[str]:
    """`bid7_hearts` may be written as "bid 7 hearts" or "seven hearts", and `call_AC` as "call the ace of clubs"."""
    verb, _, last = call.rpartition("_")
    if last[-1].isupper():
        return [f"{verb} {the}{card}" for the in ("", "the ") for card in _card_spellings(last)]
    words = _spaced(call).split()
    forms = [" ".join(words), " ".join(_IN_WORDS.get(word, word) for word in words)]
    return [*forms, *(form.removeprefix("bid ") for form in forms), f"{forms[0]} it up"]


@functools.lru_cache(maxsize=64)
def _spellings(actions: tuple[str, ...]) -> dict[str, set[str]]:
    """The moves that each phrase can mean."""
    moves = defaultdict(set)
    for move in actions:
        for phrase in _call_spellings(move) if is_call(move) else _card_spellings(move):
            moves[_spaced(phrase)].add(move)
    for move, other in (("nil", "bid0"), ("bid0", "nil")):
        if move in actions and other not in actions:
            for phrase in _call_spellings(other):
                moves[phrase].add(move)
    return dict(moves)


def _agreed(moves: Iterable[str | None]) -> str | None:
    different = set(moves)
    return different.pop() if len(different) == 1 else None


def _stated(text: str, actions: tuple[str, ...]) -> str | None:
    """The move of a text that is one move and no more, such as "I'll go with the jack of hearts."."""
    text = text.strip().rstrip("!").removesuffix(".").strip("'")
    if text in actions:
        return text
    if len(text) > _SHORT or "\n" in text:
        return None
    if twice := re.fullmatch(r"([^()]+) \(([^();]+)\)", text):  # as the prompt lists a card
        return _agreed(_stated(part, actions) for part in twice.groups())
    if re.search(r"\b(?![A-Z]{2})(?i:[aeiou][cdhs])$", text):  # "as" and "Ah" are words
        return None
    words = _spaced(text).split()
    return _agreed(
        move
        for start in range(len(words))
        for move in _spellings(actions).get(" ".join(words[start:]), ())
        if (_BEFORE_A_CALL if is_call(move) else _BEFORE_A_CARD).fullmatch(" ".join([*words[:start], ""]))
    )


def _in_json(reply: str, actions: tuple[str, ...]) -> str | None:
    try:
        pairs = [(key.lower(), value) for key, value in json.loads(reply, object_pairs_hook=tuple)]
    except (ValueError, RecursionError):
        return None
    pairs = [(key, value) for key, value in pairs if key not in _REASONS]
    keys = {key for key, _ in pairs}
    if keys.isdisjoint(_ANSWER_KEYS) and not keys.issubset(_SUBJECT_KEYS):
        return None
    answers = (value for key, value in pairs if key in (*_ANSWER_KEYS, *_SUBJECT_KEYS))
    return _agreed(_stated(str(a).translate(_PLAIN), actions) if type(a) in (str, int) else None for a in answers)


def move_in(reply: str, actions: tuple[str, ...]) -> str | None:
    """The action that a reply chooses, which need not be legal; or None."""
    reply = re.split(f"</{_THOUGHT}", reply, flags=re.I)[-1].strip()
    if re.search(f"<{_THOUGHT}", reply, re.I):  # it was cut off
        return None
    if fenced := _FENCED.fullmatch(reply):
        reply = fenced[1].strip()
    if reply.startswith("{") and reply.endswith("}"):
        return _in_json(reply, actions)
    reply = re.sub(r"(?m)^[ \t]*\* ", "- ", reply).translate(_PLAIN)  # an item of a list is no answer
    lines = list(_MOVE_LINE.finditer(reply))
    if not lines:
        return None if re.fullmatch(r"\d+\.", reply) else _stated(reply, actions)  # "1." begins a list
    after = reply[lines[-1].end() :].strip()
    if after and (not _APPENDIX.match(after) or _SECOND_THOUGHTS.search(after)):
        return None
    return _agreed(_stated(line[1], actions) for line in lines)
