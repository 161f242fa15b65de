"""Spades, as the benchmarks play it. In OpenSpiel 2.0, no card ever breaks spades."""

from trickgym.benchmarks.games.subject import Peer, Subject
from trickgym.envs.core.cards import RANKS, SUITS
from trickgym.envs.games.spades import BIDS

_ACTIONS = (*(rank + suit for suit in SUITS for rank in RANKS), *BIDS)

SUBJECT = Subject(
    "spades",
    {"spade_leads": "never"},
    Peer(
        name="spades",
        parameters=lambda game, size: {},
        actions=lambda deal: _ACTIONS,
        dealing=lambda game, deal: ([], 0),
        for_ismcts={},
        returns=list,
        exploration=100.0,
        has_dealer=False,
    ),
)
