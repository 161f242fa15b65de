"""Samples against every deal that fits a view, found by brute force."""

import itertools
from collections import Counter

import pytest

import trickgym as tg
from tests.envs.kit.games import SmallHearts
from tests.helpers import chi_square_z, play

pytestmark = pytest.mark.slow
CARDS = tg.Game(SmallHearts).actions


def table_of(hands, history, **options):
    return play(tg.Table(tg.Game(SmallHearts, **options), deal={"dealer": 3, "hands": hands}), history)


def layouts(view):
    """Every way to give the other seats the cards that the viewer, seat 0, has not seen played."""
    seen = view.game.decode(view.observe())
    left = [card for card in CARDS if card not in view.hand and not any(card in cards for cards in seen["played"])]
    sizes = [4 - len(cards) for cards in seen["played"]]
    for first in itertools.combinations(left, sizes[1]):
        rest = [card for card in left if card not in first]
        for second in itertools.combinations(rest, sizes[2]):
            hidden = first, second, tuple(card for card in rest if card not in second)
            yield hidden, [[*now, *gone] for now, gone in zip((view.hand, *hidden), seen["played"], strict=True)]


def fitting(view, passed_by_us, received):
    """Those of the layouts that replay to this view. Which cards the others passed each other makes no difference."""
    plays = view.history[12 * bool(received) :]
    for hidden, after in layouts(view):
        gives = [passed_by_us, after[2][:3], after[3][:3], received] if received else [[]] * 4
        dealt = [sorted({*after[seat], *gives[seat]} - {*gives[seat - 1]}) for seat in range(4)]
        try:
            table = table_of(dealt, [*itertools.chain(*gives), *plays], **view.game.options)
        except ValueError:
            continue
        if table.view(0) == view:
            yield hidden


def check_uniform(view, wanted):
    worlds = view.worlds(60 * len(wanted))
    tables = [worlds.table(row) for row in range(len(worlds))]
    drawn = Counter(tuple(tuple(table.view(seat).hand) for seat in (1, 2, 3)) for table in tables)
    assert drawn.keys() == wanted
    assert abs(chi_square_z(sum((count - 60) ** 2 / 60 for count in drawn.values()), len(wanted) - 1)) < 3.5
    return tables


def test_after_a_pass_the_cards_passed_stay_put_and_the_rest_are_uniform():
    hands = [hand.split() for hand in ("JD QH KS AS", "QD KD JH AC", "JC QC KH QS", "KC AD AH JS")]
    view = table_of(hands, ["JD", "QH", "KS", "QD", "KD", "JH", "JC", "QC", "KH", "KC", "AD", "AH", "JC"]).view(0)
    wanted = set(fitting(view, ["JD", "QH", "KS"], ["KC", "AD", "AH"]))
    assert len(wanted) == 8 * 35 and all({"JD", "QH", "KS"} < set(hidden[0]) for hidden in wanted)
    tables = check_uniform(view, wanted)
    kept = Counter(next(c for c in table.deal["hands"][2] if c not in table.history[6:9]) for table in tables)
    assert all(table.history[:3] == ["JD", "QH", "KS"] for table in tables)
    assert kept.keys() == set(CARDS) - {"JD", "QH", "KS", "AS", "KC", "AD", "AH", "JC"}  # hidden passes vary too


def test_a_forced_lead_of_hearts_shows_a_hand_of_hearts():
    hands = [hand.split() for hand in ("JC JD QD JH", "AC QH KH AH", "QC KD JS QS", "KC AD KS AS")]
    view = table_of(hands, ["JC", "AC", "QC", "KC", "QH"], passing="none").view(0)
    wanted = set(fitting(view, [], []))
    assert len(wanted) == 20 and {hidden[0] for hidden in wanted} == {("KH", "AH")}
    check_uniform(view, wanted)
    free = table_of(hands, ["JC", "AC", "QC", "KC", "QH"], passing="none", must_break=False).view(0)
    check_uniform(free, wanted := set(fitting(free, [], [])))
    assert len(wanted) == 28 * 20


def test_a_finished_hand_and_a_later_hand_are_sampled_too():
    table = tg.Table(tg.Game(SmallHearts, target=1000), 3)
    batch = tg.Batch.of([table], restart=False)
    for _ in range(70):
        assert table.view(2).sample().view(2) == table.view(2)
        table.play(table.legal_actions()[-1])
    step = batch.current()
    while step.mask.any():
        step = batch.step(step.mask.argmax(axis=1))
    assert len(table.past_hands) == 2 and len(batch.views().worlds(3)) == 3
