"""Prompts, and players that answer them in words. Every reply here is scripted."""

import pickle
import re

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import ALL_NAMES, NAMES
from trickgym.agents.evaluation.ladder import draw_heat_map
from trickgym.agents.replies import move_in

EUCHRE = tg.Game("euchre")


def first_legal(prompt):
    return "Move: " + re.search(r"Legal moves:\n- (\S+)", prompt)[1]


def test_an_unusable_reply_is_asked_again_with_the_reason_and_counted():
    table = tg.Table("euchre", 1)
    prompts, replies = [], iter(["hmm", "I name clubs", "pass"])
    agent = tg.text_agent(lambda prompt: prompts.append(prompt) or next(replies), EUCHRE)
    assert agent.act(table.view(table.seat)) == "pass"
    assert (agent.calls, agent.unusable, agent.fallbacks) == (3, 2, 0)
    assert prompts[0] == table.view(table.seat).prompt() and prompts[2].startswith(prompts[1])
    assert "does not end with one move" in prompts[1] and "clubs is not allowed now" in prompts[2]


def test_evaluate_says_how_often_the_retries_ran_out():
    mute = tg.text_agent(lambda prompt: None, EUCHRE, retries=1)
    first, again = (tg.evaluate(EUCHRE, tg.Population([mute]), deals=3) for _ in range(2))
    assert first.calls == first.unusable == 2 * first.fallbacks > 0 and mute.calls == first.calls + again.calls
    assert f"{first.fallbacks} of {first.fallbacks} moves were made at random" in str(first)
    sound = tg.evaluate(EUCHRE, pickle.loads(pickle.dumps(tg.text_agent(first_legal, EUCHRE))), deals=3)
    assert sound.calls > 0 == sound.unusable == sound.fallbacks
    assert "replies" not in str(tg.evaluate(EUCHRE, "heuristic", deals=3))


MUTE = tg.text_agent(lambda prompt: "Error 429: retry in 5 seconds", EUCHRE, retries=0)


def test_a_ladder_and_a_result_say_how_many_moves_were_made_at_random(trickgym):
    standings = tg.ladder(EUCHRE, {"mute": MUTE, "random": "random", "heuristic": "heuristic"}, deals=2)
    lines = [line for line in str(standings).splitlines() if "at random" in line]
    assert lines == [
        f"With {row} at a table of {column}, {result.calls} of {result.calls} moves were made at random."
        for (row, column), result in standings.results.items()
        if "mute" in (row, column)
    ]
    result = standings.results["mute", "random"]
    assert f"fallbacks={result.calls}" in repr(result)
    for command in ("eval", "ladder"):
        printed = trickgym(f"{command} euchre python:{__name__}.MUTE random --deals 2").out
        assert re.search(r"([1-9]\d*) of \1 moves were made at random", printed)


def test_a_heat_map_says_how_many_moves_were_made_at_random(tmp_path):
    with pytest.importorskip("matplotlib").rc_context({"svg.fonttype": "none"}):
        results = tg.ladder(EUCHRE, {"mute": MUTE, "random": "random"}, deals=2).results
        draw_heat_map(EUCHRE, ["mute", "random"], results, tmp_path / "map.svg")
    drawn = (tmp_path / "map.svg").read_text(encoding="utf-8")
    assert drawn.count("at random") == 2 and f"{results['mute', 'random'].fallbacks} moves" in drawn


def test_bad_arguments_and_replies_that_are_not_text_are_refused():
    for arguments in (("pass", EUCHRE), (first_legal, EUCHRE, -1)):
        with pytest.raises(ValueError, match=r"ask|retries"):
            tg.text_agent(*arguments)
    with pytest.raises(ValueError, match="as text"):
        tg.evaluate(EUCHRE, tg.text_agent(lambda prompt: {"move": "pass"}, EUCHRE), deals=1)


@pytest.mark.parametrize(
    "game",
    [
        *map(tg.Game, [*NAMES, "spades"]),
        pytest.param(tg.Game("hearts"), marks=pytest.mark.exhaustive),
        pytest.param(tg.Game("sheepshead", partner="called_ace", crack=True), marks=pytest.mark.exhaustive),
    ],
    ids=repr,
)
def test_a_prompt_lists_the_moves_and_is_the_same_whatever_the_hidden_cards(game):
    random = np.random.default_rng(0)
    table = tg.Table(game.replace(episode="hand"), 5)
    while not table.done:
        legal = table.legal_actions()
        for seat in {table.seat, 0}:
            view = table.view(seat)
            assert view.prompt() == view.sample(1).view(seat).prompt()
        prompt = table.view(table.seat).prompt()
        assert re.findall(r"^- (\S+)", prompt.partition("Legal moves:")[2], re.MULTILINE) == legal
        assert all(move_in(f"Move: {move}", game.actions) == move for move in legal)
        assert "Tap" not in prompt
        table.play(legal[random.integers(len(legal))])
    assert "The game is over" in table.view(0).prompt()


@pytest.mark.parametrize("name", ALL_NAMES)
def test_every_option_changes_the_rules_that_a_prompt_states(name):
    from trickgym.envs.kit.explaining import in_brief
    from trickgym.envs.kit.shape import options_of

    game = tg.Game(name)
    for option in options_of(game.rules).values():
        values = option.values if len(option.values) < 7 else [option.values[0], option.values[-1]]
        texts = {tuple(in_brief(game.rules, {**game.options, option.name: value})) for value in values}
        assert len(texts) == len(values), option.name
