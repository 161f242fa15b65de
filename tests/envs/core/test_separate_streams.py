"""Samples and evaluations are dealt from streams of their own."""

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import each_name, finish

SEEDS = (0, 1, 2, 3, 1 << 41, 2**64 - 1)


def later_deals(table):
    """The hands of each deal after the first, whoever deals them."""
    return {str(hand.deal["hands"]) for hand in finish(table.copy()).past_hands[1:]}


def several_hands(name):
    return tg.Game(name, **{"scrunch": {"schedule": (5, 5, 5)}, "sheepshead": {"hands": 3}}.get(name, {}))


@each_name
def test_no_sample_or_world_is_dealt_the_later_hands_of_a_real_table(name):
    game, real, imagined = several_hands(name), set(), set()
    for seed in SEEDS:
        batch = tg.Batch(game, 3, seed)
        batch.reset()
        view = tg.Table(game, seed).view(0)
        real.update(*(later_deals(batch.table(row)) for row in range(3)))
        imagined |= later_deals(view.sample(seed))
        for worlds in (view.worlds(3, seed), batch.views().worlds(1, seed)):
            imagined.update(*(later_deals(worlds.table(row)) for row in range(3)))
    assert len(imagined) > 30 and not real & imagined


@each_name
def test_a_table_from_a_record_is_not_dealt_the_real_tables_next_hand(name, tmp_path):
    table = tg.Table(several_hands(name))
    tg.write_records(tmp_path / "game.jsonl", table)
    match = next(tg.read_records(tmp_path / "game.jsonl"))
    assert not later_deals(table) & (later_deals(match.table(0, 0)) | later_deals(match.sample(0, 0)))
    assert later_deals(match.sample(0, 0, seed=1)) != later_deals(match.sample(0, 0, seed=2))


def shown_in_evaluation(seed, choose):
    """Each first hand of cards that an agent is shown."""
    game, shown = tg.Game("sheepshead"), set()

    def agent(obs, mask):
        hands = obs[:, game.fields["hand"]]
        shown.update(hand.tobytes() for hand in hands[mask[:, game.actions.index("pick")]])
        return choose(mask)

    tg.evaluate(game, agent, agent, deals=40, seed=seed)
    return shown


def lowest(mask):
    return mask.argmax(1)


@pytest.mark.filterwarnings("ignore::trickgym.NeverBids")
@pytest.mark.parametrize("seed", SEEDS)
def test_evaluation_shares_no_deal_with_training_data(seed):
    game, tested = tg.Game("sheepshead"), shown_in_evaluation(seed, lowest)
    batch = tg.Batch(game, 40, seed)
    rows = np.concatenate([batch.reset().obs, *(chunk.obs for chunk in tg.dataset(game, hands=40, seed=seed))])
    trained = {hand.tobytes() for hand in rows[:, game.fields["hand"]]}
    assert len(tested) >= 199 and len(tested & trained) <= 1  # there are under a million hands, so one may recur


@pytest.mark.filterwarnings("ignore::trickgym.NeverBids")
def test_one_seed_gives_two_agents_the_same_deals_and_another_does_not():
    picking = shown_in_evaluation(0, lambda mask: mask.shape[1] - 1 - mask[:, ::-1].argmax(1))
    assert len(picking) == 40 and picking < shown_in_evaluation(0, lowest)
    assert not picking & shown_in_evaluation(1, lowest)
