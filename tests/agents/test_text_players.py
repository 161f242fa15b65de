"""Prompts, and players that answer them in words. Every reply here is scripted."""

import pickle
import re

import numpy as np
import pytest

import trickgym as tg
from tests.helpers import ALL_NAMES, NAMES
from trickgym.agents.replies import move_in

EUCHRE = tg.Game("euchre")
HAND = ["JH", "AS", "TD", "9H", "KH"]
CARD_REPLIES = {
    "JH": [
        "JH",
        "jh",
        "I'll go with the jack of hearts.",
        "**JH**",
        "J♥️",
        "♥J",
        "Jack of Hearts!",
        '{"move": "JH"}',
        '```json\n{"action": "J\\u2665", "reason": "best card: AS. I will play the KH later"}\n```',
        '{"reasoning": "I will play AS if I can", "card": "jack of hearts"}',
        '{"rank": "J", "suit": "hearts"}',
        "I could lead the AS, or the KH. The 9H is too weak. So: JH",
        "The ace of spades may be trumped, and the king of hearts loses, which leaves the jack of hearts.",
        "I\u2019ll play JH rather than AS.",
        "I'll play the JH to draw out the QH.",
        "I will lead the jack of hearts. That leaves my AS and KH for later.",
        "If I play the AS it gets trumped, so JH",
        "Move: JH\nReason: I will play AS on the next trick.",
        "<think>I'll play AS.</think>JH",
        "I play JH as it wins, ah well",
        "I'll play the AS. No, wait. Better is JH.",
        "JH, not AS",
        "Move: JH, AS can wait",
        "I hold AS, KH, 9H, JH. That makes JH the one.",
        "The final answer is \\boxed{JH}",
        "blah AS " * 50_000 + "\nMove: JH",
    ],
    "TD": ["10D", "the ten of diamonds", "10 of diamonds", "10♦", "Move: td"],
    "AS": ["as", "Move: as.", "A♠", "I don't want to play JH, so I'm going to play the ace of spades"],
    "QC": ["Keeping the JH, I choose the queen of clubs."],
    None: [
        "",
        "I don't know.",
        "JH or AS",
        "I won't play the JH",
        "hearts",
        "as you wish",
        "\x00" * 9,
        "Move: TD KH AS JH 9H",
        "My cards are AS, KH, JH.",
    ],
}


@pytest.mark.parametrize("move", CARD_REPLIES)
def test_a_card_is_found_in_replies_as_they_come(move):
    assert [(reply[-80:], move_in(reply, EUCHRE.actions, HAND)) for reply in CARD_REPLIES[move]] == [
        (reply[-80:], move) for reply in CARD_REPLIES[move]
    ]


@pytest.mark.parametrize(
    ("game", "legal", "reply", "move"),
    [
        (EUCHRE, ["pass", "order"], "Order it up!", "order"),
        (EUCHRE, ["pass", "order"], "I could order, but with no JH I'll pass.", "pass"),
        (EUCHRE, ["pass", "spades", "hearts"], "I name spades, as I hold the jack of hearts", "spades"),
        (EUCHRE, ["pass", "spades", "hearts"], "I'll pass, since my hearts are weak.", "pass"),
        (EUCHRE, ["alone", "together"], "I will not go alone. Together.", "together"),
        (tg.Game("scrunch"), ["bid0", "bid1", "bid2"], "I have 3 trumps, so I bid two.", "bid2"),
        (tg.Game("scrunch"), ["bid0", "bid1", "bid2"], '{"bid": 1}', "bid1"),
        (tg.Game("scrunch"), ["bid0", "bid1", "bid2"], "I bid 0, as the 2 of clubs loses to seat 1", "bid0"),
        (tg.Game("scrunch"), ["bid0", "bid1", "bid2"], "bid10", "bid10"),
        (tg.Game("spades"), ["nil", "bid1"], "I bid zero", "nil"),
        (tg.Game("hearts"), ["QS", "2C"], "I pass the queen of spades", "QS"),
        (tg.Game("sheepshead"), ["pass", "pick"], "I pick pass", "pass"),
        (tg.Game("sheepshead"), ["pass", "pick"], "With QC and QS, I'll pick.", "pick"),
        (tg.Game("sheepshead", partner="called_ace"), ["alone", "call_AC"], "I call the ace of clubs", "call_AC"),
        (tg.Game("sheepshead", partner="called_ace"), ["alone", "call_AC"], "Move: call_AC", "call_AC"),
        (tg.Game("sheepshead", partner="called_ace"), ["7C", "under"], "I play the under card", "under"),
    ],
)
def test_a_call_is_found(game, legal, reply, move):
    assert move_in(reply, game.actions, legal) == move


def first_legal(prompt):
    return "Move: " + re.search(r"Legal moves:\n- (\S+)", prompt)[1]


def test_an_unusable_reply_is_asked_again_with_the_reason_and_counted():
    table = tg.Table("euchre", 1)
    prompts, replies = [], iter(["hmm", "I name clubs", "pass"])
    agent = tg.text_agent(lambda prompt: prompts.append(prompt) or next(replies), EUCHRE)
    assert agent.act(table.view(table.seat)) == "pass"
    assert (agent.calls, agent.unusable, agent.fallbacks) == (3, 2, 0)
    assert prompts[0] == table.view(table.seat).prompt() and prompts[2].startswith(prompts[1])
    assert "does not name one move" in prompts[1] and "clubs is not allowed now" in prompts[2]


def test_evaluate_says_how_often_the_retries_ran_out():
    mute = tg.text_agent(lambda prompt: None, EUCHRE, retries=1)
    first, again = (tg.evaluate(EUCHRE, tg.Population([mute]), deals=3) for _ in range(2))
    assert first.calls == first.unusable == 2 * first.fallbacks > 0 and mute.calls == first.calls + again.calls
    assert f"{first.fallbacks} of {first.fallbacks} moves were made at random" in str(first)
    sound = tg.evaluate(EUCHRE, pickle.loads(pickle.dumps(tg.text_agent(first_legal, EUCHRE))), deals=3)
    assert sound.calls > 0 == sound.unusable == sound.fallbacks
    assert "replies" not in str(tg.evaluate(EUCHRE, "heuristic", deals=3))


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
        assert all(move_in(f"Move: {move}", game.actions, legal) == move for move in legal)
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
