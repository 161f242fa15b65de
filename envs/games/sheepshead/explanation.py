"""The rules of Sheepshead for a newcomer, under the options in force."""

from collections.abc import Iterator, Mapping
from typing import Any

_JACK = (
    "Whoever holds the jack of diamonds is the picker's partner, and the others find out only when it is played. A "
    "picker who holds or buries it has no partner, and does not say so."
)
_PARTNERS = {
    "jack": [_JACK],
    "call_up": [
        _JACK,
        "After burying, every picker says together, which changes nothing, or calls up. Only a picker who had the "
        "jack of diamonds may call up: they name the lowest jack that they did not have, and its holder is the "
        "partner.",
    ],
    "called_ace": [
        "Before burying, the picker goes alone or calls an ace that they lack, of clubs, spades or hearts. Its "
        "holder is the secret partner. The picker must call a suit that they hold if they can, and keep a card of it "
        "until it is led.",
        "Otherwise they call under: they lay any card face down, which is played as the lowest card of the called "
        "suit. A picker with all three aces calls a ten, keeps its ace, and must play that ace to it. The ten then "
        "beats the ace.",
        "The partner must play the called card when its suit is first led, may lead that suit only with it, and may "
        "not throw it on another suit before then.",
    ],
}
_ALL_PASS = {
    "leaster": (
        "If everyone passes, the hand is a leaster, with no sides, and the blind goes with the last trick. Of those "
        "who take a trick, the one with the fewest card points scores 4 and the rest -1. If that is shared, nobody "
        "scores. Good players nearly always pick, so leasters are rare."
    ),
    "dealer_picks": "If the other four pass, the dealer must pick.",
    "doubler": "If everyone passes, nobody scores, and a doubler goes up. It doubles the stake of one later hand.",
}


def explain(options: Mapping[str, Any]) -> Iterator[str]:
    may_go_alone = options["go_alone"] and options["partner"] != "called_ace"
    yield (
        "Five players get six cards each, from a deck of the 7 up to the ace. The last two lie face down as the blind."
    )
    yield (
        "Every queen, jack and diamond is trump, and of no other suit. From the top: QC, QS, QH, QD, JC, JS, JH, JD, "
        "AD, TD, KD, 9D, 8D, 7D. Clubs, spades and hearts rank A, 10, K, 9, 8, 7."
    )
    yield (
        "What counts is the card points in the tricks: an ace is 11, a ten 10, a king 4, a queen 3 and a jack 2, or "
        "120 in all."
    )
    yield (
        "Starting left of the dealer, each player may pass or pick. The picker takes the blind and buries two cards "
        "face down, which count for the picker's side. That side plays against everyone else. The player left of the "
        "dealer leads first."
    )
    yield from _PARTNERS[options["partner"]]
    if may_go_alone:
        yield ("After burying, the picker may go alone, and then has no partner.")
    if options["crack"]:
        yield (
            "Before the first lead, a player who had no chance to pick may crack, unless they are the partner. That "
            "doubles the stake, and the picker may crack back to double it again."
        )
    yield (
        "The picker's side wins a stake of 1 with 61 card points, 2 with 91, and 3 with every trick. It loses 1 with "
        f"60 or fewer, 2 with fewer than {options['picker_safe_at']}, and 3 with no trick. Each opponent pays or "
        "collects the stake. The partner has one share of that and the picker two, or all four with no partner."
    )
    if options["double_on_bump"]:
        yield ("When the picker's side loses, the stake is doubled.")
    yield _ALL_PASS[options["all_pass"]]
    yield (f"The highest total after {options['hands']} hands wins a match.")
