"""Learning against populations and with partners."""

import pytest

import trickgym as tg

pytestmark = pytest.mark.slow
SMALL = {"width": 64, "round_size": 512, "batch_size": 256, "teacher": 0.3, "critic": 0.1, "self_teacher": 0.3}


class Counting:
    def __init__(self, game):
        self.heuristic, self.rows = tg.agent("heuristic", game), 0

    def act_many(self, views):
        self.rows += len(views)
        return self.heuristic.act(views)


@pytest.mark.parametrize("game", ["euchre", pytest.param("sheepshead", marks=pytest.mark.exhaustive)])
def test_every_stage_meets_the_population_and_the_partner(game):
    rival, friend, met = Counting(game), Counting(game), {}

    def note(figures):
        met[figures["stage"]] = rival.rows, friend.rows
        rival.rows = friend.rows = 0

    pool = tg.Population(["random", rival])
    tg.learn(game, against=pool, partner=friend, steps=3072, judge_deals=1, callback=note, **SMALL)
    assert {"teacher", "ppo", "self teacher"} <= met.keys() and min(map(min, met.values())) > 200


def test_a_run_that_was_given_an_object_resumes_only_with_it(tmp_path):
    pool = tg.Population(["random", "heuristic"])
    first = tg.learn("euchre", tmp_path, against=pool, steps=512, **SMALL)
    with pytest.raises(ValueError, match="against was a Python object, population of 2: give it again"):
        tg.learn("euchre", tmp_path, resume=True, steps=1024)
    second = tg.learn("euchre", tmp_path, resume=True, against=pool, steps=1024)
    kept = tg.learn("euchre", start=second, judge=[first, pool], steps=512, teacher_rate=0, **SMALL)
    assert (kept.layers[0][0] == second.layers[0][0]).all() and (first.layers[0][0] != second.layers[0][0]).any()
