"""What the kit tells the encoder of features about a game, and which of its suits the rules treat alike."""

import itertools
from collections.abc import Collection, Iterable
from typing import Any

from trickgym.envs.core.features import Slots, declare_features
from trickgym.envs.core.layout import Layout
from trickgym.envs.jit.bits import positions
from trickgym.envs.kit import cards as sets
from trickgym.envs.kit.cards import Card, Suit
from trickgym.envs.kit.compiler.values import IMPOSSIBLE, Table
from trickgym.envs.kit.rules import Rules
from trickgym.envs.kit.shape import Shape


class _Swap:
    """Of two suits."""

    def __init__(self, shape: Shape, a: Suit, b: Suit) -> None:
        self._shape = shape
        self._suits = {a: b, b: a}
        letters = str.maketrans(a.letter + b.letter, b.letter + a.letter)
        self._cards = {card: card[:-1] + card[-1].translate(letters) for card in shape.names}
        self.keeps_the_deck = all(self._cards[card] in shape.numbers for card in shape.deck)

    def of(self, value: Any) -> Any:
        if isinstance(value, Suit):
            return self._suits.get(value, value)
        if isinstance(value, Card) and value in self._shape.numbers:
            return Card(self._cards[value])
        return value.having(self.of_mask(value.bits)) if isinstance(value, sets.Cards) else value

    def of_mask(self, bits: int) -> int:
        shape = self._shape
        return shape.no_cards.bits_of(self.of(Card(shape.names[card])) for card in positions(bits))

    def keeps(self, table: Table) -> bool:
        """Whether swapping the keys swaps the entries, and does nothing else."""
        places = [0]
        for key in table.keys:
            if any(self.of(member) not in key.members for member in key.members):
                return False
            moved = [key.members.index(self.of(member)) for member in key.members]
            places = [place * len(moved) + member for place in places for member in moved]
        pairs = zip(table.entries, (table.entries[place] for place in places), strict=True)
        return all(b is IMPOSSIBLE if a is IMPOSSIBLE else self._same(self.of(a), b) for a, b in pairs)

    def keeps_the_ranking(self) -> bool:
        ranking = self._shape.ranking
        for case in ranking.cases:
            if (swapped := tuple(map(self.of, case))) not in ranking.cases:
                return False
            ours, theirs = ranking.at(*case), ranking.at(*swapped)
            for masks, others in ((ours.followers, theirs.followers), (ours.stronger, theirs.stronger)):
                if any(self.of_mask(mask) != others.get(self.of(card)) for card, mask in masks.items()):
                    return False
        return True

    def _same(self, a: Any, b: Any) -> bool:
        is_suit_in_words = type(a) is str and a in self._shape.printed  # it was not swapped, so it proves nothing
        return type(a) is type(b) and not is_suit_in_words and a == b


def suit_kinds(shape: Shape, looked_up: Iterable[Table]) -> list[int]:
    """For each suit, a number that it shares with those that nothing in the rules tells it from."""
    tables = [table for table in looked_up if table.keys or isinstance(table.entries[0], str | sets.Cards)]
    names_some = any(slot.names == "card or suit" and slot.field.name != "trump" for slot in shape.own)
    groups = {suit: suit for suit in shape.suits}
    for a, b in itertools.combinations(shape.printed, 2):
        if names_some or not {a, b} <= groups.keys() or groups[b] != b:
            continue
        swap = _Swap(shape, a, b)
        if swap.keeps_the_deck and all(map(swap.keeps, tables)) and swap.keeps_the_ranking():
            groups[b] = groups[a]
    different = list(dict.fromkeys(groups.values()))
    return [different.index(groups[suit]) for suit in shape.suits]


def declare(shape: Shape, observation: Layout, used: Collection[object], kinds: list[int]) -> tuple[Layout, Slots]:
    ranks = shape.ranking.at(*shape.ranking.cases[-1])
    runs = sorted((mask & ranks.trumps != 0, (mask & shape.all_cards).bit_count()) for mask in ranks.cards.values())
    own = [slot.field.outer_name for slot in shape.own if slot.field.name != "trump"]
    return declare_features(
        observation,
        [size for _, size in reversed(runs)],
        points=sum(abs(shape.card_points[card]) for card in shape.deck),
        knows=Rules.give in used or Rules.show in used or shape.draws,
        kinds=kinds,
        most_tricks=shape.most_tricks,
        keep=own,
    )
