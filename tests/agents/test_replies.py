"""A reply is played as the move that it chose, or is asked for again. The replies are model-written."""

import pytest

import trickgym as tg
from trickgym.agents.replies import move_in

EUCHRE, HEARTS, SCRUNCH, SPADES = (tg.Game(name).actions for name in ("euchre", "hearts", "scrunch", "spades"))
SHEEPSHEAD = tg.Game("sheepshead", partner="called_ace", crack=True).actions
CONTRACTS = ("7H", "BJ", "LJ", "11S", "pass", "bid7_hearts", "bid7_no_trump", "misere", "open_misere", "raise3", "bid3")

# Each of these is understood.
PLAIN = [
    (HEARTS, "JH", ["JH", "jh", "Jh", "**JH**", "`JH`", "'JH'", '"JH"', "J♥️", "♥J", "J ♡", "Jack of Hearts!"]),
    (
        HEARTS,
        "JH",
        ["I'll go with the jack of hearts.", "I\u2019ll play JH", "Okay, I lead my J of hearts.", "Play JH"],
    ),
    (HEARTS, "JH", ["Answer: JH", "My move is JH.", "The final answer is JH", "I'm going to discard the JH"]),
    (HEARTS, "JH", ["Move: JH", "move:jh", "**Move:** JH", "**Move: JH**", "## Move: JH", "Move: JH\r\n", "Move: JH."]),
    (
        HEARTS,
        "JH",
        ["Move: JH (jack of hearts)", "Move: play the jack of hearts", "Final move: JH", "Move: JH\nMove: JH"],
    ),
    (HEARTS, "JH", ["I cannot play QS, and AS is too high.\n\nMove: JH", "The QS must wait. Move: JH"]),
    (HEARTS, "JH", ["Bad move: QS\nMove: JH", "So:\n```\nMove: JH\n```", "blah AS " * 50_000 + "\nMove: JH"]),
    (HEARTS, "JH", ["<think>Move: AS</think>JH", "I'll play AS.</think>\nMove: JH", "<THINKING>QS</THINKING> JH"]),
    (HEARTS, "JH", ["Move: JH\nReason: I will play AS on the next trick.", "Move: JH\n\n**Explanation:** QS loses."]),
    (HEARTS, "JH", ['{"move": "JH"}', '{"Move": "jh", "confidence": 0.9}', '{"card": "JH", "reason": "not AS"}']),
    (HEARTS, "JH", ['```json\n{"action": "J\\u2665", "reason": "Move: AS"}\n```', '{"move": "JH", "card": "J♥"}']),
    (HEARTS, "JH", ['{"move": "JH", "alternatives": [{"move": "AS"}]}', '{"worst": {"move": "QS"}, "answer": "JH"}']),
    (HEARTS, "2S", ["Move: 2S\n\nAlternatives:\n- Move: 3S\n- Move: 4S", "Move: 2S\nOther options: 3S, 4S"]),
    (HEARTS, "2S", ["Move: 2S\nAlternatives considered:\n1. Move: 3S\n* Move: 4S", "two of spades", "the 2 of spades"]),
    (HEARTS, "TD", ["10D", "the ten of diamonds", "10 of diamonds", "10♦", "Move: td"]),
    (HEARTS, "AS", ["AS", "A♠", "A of spades", "I pass the ace of spades", "Move: AS"]),
    (EUCHRE, "order", ["Order it up!", "I'll order it up.", "Move: order"]),
    (EUCHRE, "pass", ["Pass.", "I'll pass.", "I have no hearts.\nMove: pass"]),
    (EUCHRE, "spades", ["I name spades", "I call spades.", "Spades"]),
    (EUCHRE, "alone", ["I'll go alone.", "Alone!"]),
    (SCRUNCH, "bid2", ["2", "two", "Bid 2", "I bid two.", "bid_2", '{"bid": 2}', "I have 3 trumps.\nMove: 2"]),
    (SCRUNCH, "bid0", ["I bid nil", "0", '{"move": 0}']),
    (SCRUNCH, "bid10", ["bid10", "Move: bid 10"]),
    (SPADES, "nil", ["I bid zero", "Nil", "I'll go nil.", "Move: bid0"]),
    (SHEEPSHEAD, "pick", ["I'll pick.", "Pick it up"]),
    (SHEEPSHEAD, "pass", ["I pick pass"]),
    (SHEEPSHEAD, "call_AC", ["I call the ace of clubs", "Move: call_AC", "call A♣", "Move: call_ac"]),
    (SHEEPSHEAD, "under", ["I play under"]),
    (CONTRACTS, "bid7_hearts", ["seven hearts", "I bid 7 hearts", "Move: bid7_hearts"]),
    (CONTRACTS, "bid7_no_trump", ["7 no-trump"]),
    (CONTRACTS, "open_misere", ["Open misere"]),
    (CONTRACTS, "raise3", ["I raise 3"]),
    (CONTRACTS, "BJ", ["I play the big joker"]),
    (CONTRACTS, "11S", ["eleven of spades", "11s"]),
]

# Each of these chose the move beside it, or none. It may be asked for again, and is never played as another.
HARD = {
    HEARTS: {
        None: [
            *(
                "",
                " ",
                "\x00" * 9,
                "I don't know.",
                "hearts",
                "as you wish",
                "as",
                "As",
                "Ah.",
                "Ah!",
                "ad",
                "I play as",
            ),
            *("I cannot play QS", "I can't play the queen of spades.", "I won't play the JH", "Never QS.", "Not QS"),
            *("QS is illegal.", "QS would be a blunder.", "Avoid QS.", "Anything but QS", "Anything except the QS."),
            *("I refuse to play QS.", "It is unwise to lead QS.", "No QS!", "I have no QS", "I'd hate to play QS"),
            *("I'll keep the QS.", "I'll pass on the QS.", "I played QS", "Seat 2 played the QS.", "QS (illegal)"),
            *("QS?", "Should I play QS?", "Maybe QS", "QS...", "I play QS, no", "~~QS~~", "> QS", "- QS", "QS - no"),
            *("JH or AS", "JH/AS", "JH AS", "JH\nAS", "JH (AS)", "My cards are AS, KH, JH.", "Your cards: QS"),
            *("If I play QS", "I would play QS if I had it.", "I could play QS", "I might lead the two of clubs"),
            *("Je ne peux pas jouer QS", "Ich spiele nicht QS", "不要出 QS", "**QS** is the card to fear."),
            *("<think>I'll play QS", "<think>\nMove: QS", "<think>a</think><think>\nMove: QS", "<think>QS</think>"),
            *("<thinking>\nMove: QS", "<reasoning>So QS.\nMove: QS", "Let me think. The QS is dangerous, so I"),
            *("The 2S is low.\nMove: 1S", "I'll play QS.\nMove: none", "I like QS.\nMove:", "QS is best.\nMove: ???"),
            *("Move: 12S", "Move: QSS", "Move: Q", "Move: spades", "Move: QS or KS", "Move: QS KS", "Move: not QS"),
            *("Move: QS?", "Move: QS is illegal", "Move: QS (or KS)", "Move: QS (king of spades)", "Move: As"),
            *("Move: <card>\nFor example, QS.", "Bad move: QS", "Illegal move: QS", "Seat 1's move: QS"),
            *("Last move: QS", "Write a line, e.g. Move: QS", "Options:\n1. Move: QS", "Options:\n* Move: QS"),
            *("Move: QS\nNo, scratch that.", "Move: QS\nThat is what I would not do.", "Move: QS\nMove: 1S"),
            *("Which card is the danger?\nAnswer: QS", "Rate limit reached. Try again in 2s.", "Timed out after 10s"),
            *('{"move": null, "reason": "QS"}', '{"error": "QS is not valid"}', '{"avoid": "QS"}', '{"move": "QS'),
            *('{"move": ["QS", "KS"]}', '{"move": "QS", "move": "KS"}', '{"move": "QS", "card": "KS"}', "{QS}"),
            *('{"card": "QS", "play": false}', '{"card": "QS", "verdict": "keep"}', '{"last": {"move": "QS"}}'),
            *('{"move": "1S", "reason": "QS"}', '{"move": "not QS"}', '[{"move": "QS"}, {"move": "KS"}]', "{}"),
            *('{"move": "QS"}\n{"move": "KS"}', 'The format is {"move": "QS"}', '{"a":' * 99_999 + "}"),
        ],
        "JH": [
            *("JH, not AS", "Not AS but JH", "JH beats AS", "JH. AS is next.", "I play JH, and then I'll play AS."),
            *("I'll play the AS. No, wait. JH.", "Move: AS\nWait, that is illegal. JH.", "Move: AS\nMove: JH"),
            *("Move: AS\nReason: it is high. Actually, JH is right.", "Move: JH, AS can wait", "Move: AS -> JH"),
            *(
                "Move: AS. Move: JH",
                "Move: JH\nNext move: AS",
                "Move: JH\nRunner-up:\nMove: AS",
                "JH, since **AS** loses",
            ),
            *("I lead the knave of hearts, to draw the QS.", "Move: JH\nIf that is illegal, my move is AS."),
            *('Move: JH\nExample: {"move": "AS"}', '{"move": "JH", "second": {"move": "AS"}}', "JH\nAnswer: AS is bad"),
        ],
    },
    SCRUNCH: {
        None: [
            *("Error 429: retry in 5 seconds", "HTTP 503", "Attempt 2 of 3 failed", "1.", "Step 1", "Seat 2", "-1"),
            *("Move: -1", "Move: 1.5", "Move: 2-3", "Move: 2 or 3", "Move: bid 1 1", "Move: bid11", "Move: twenty-one"),
            *("I have 3 trumps", "One moment.", "No one knows", "I cannot bid 2", "2 is forbidden", "Seat 1 bid 3."),
            *("I bid between 2 and 3", "I bid at least 2", "3 + 1", "1/2", "50%", "9" * 5000, '{"code": 5}'),
            *('{"bid": true}', '{"bid": 1.5}', '{"bid": -1}', '{"seat": 1, "bid": 3}', '{"bid": ' + "9" * 5000 + "}"),
        ],
        "bid4": [
            *("Bid 4 (2 aces, 1 king, 1 ruff)", "Move: 4 (2 + 2)", "4, not 3", "I bid 4 with 2 aces", "3 + 1 = 4"),
            *("I bid 4. Confidence: 7", "Move: bid4\nTrumps: 3", "Four: one for each ace, and two for trumps."),
        ],
    },
    EUCHRE: {
        None: [
            "I don't think I should pass",
            "Pass or order?",
            "In order",
            "Leave me alone",
            "My hearts",
            "Out of order",
        ],
        "pass": ["I pass hearts", "I'll pass on spades.", "Pass, since my hearts are weak.", "Pass. Let them order."],
        "together": ["I will not go alone. Together.", "Together, as I am too weak to go alone"],
    },
    SHEEPSHEAD: {
        None: ["Pick a card.", "I cannot call the ace of clubs", "Under review"],
        "pass": ["I pass, with too few trumps to pick"],
    },
    CONTRACTS: {"open_misere": ["Open, misere"], "bid7_hearts": ["I bid 7H", "7 hearts, over your 3"]},
}


@pytest.mark.parametrize(("actions", "move", "replies"), PLAIN, ids=[replies[0][:20] for *_, replies in PLAIN])
def test_a_reply_that_plainly_is_one_move_is_understood(actions, move, replies):
    assert [reply[-80:] for reply in replies if move_in(reply, actions) != move] == []


def test_no_reply_is_played_as_a_move_that_it_did_not_choose():
    cases = [(actions, move, reply) for actions in HARD for move in HARD[actions] for reply in HARD[actions][move]]
    read = ((reply[-80:], move, move_in(reply, actions)) for actions, move, reply in cases)
    assert len(cases) > 150 and [(reply, played) for reply, move, played in read if played not in (move, None)] == []


def test_a_phrase_that_fits_two_moves_is_neither_unless_it_is_the_name_of_one():
    actions = ("hearts", "call_hearts", "bid_3", "bid3")
    assert [move_in(reply, actions) for reply in ("I call hearts", "three", "bid 3")] == [None] * 3
    assert [move_in(f"Move: {move}", actions) for move in actions] == list(actions)
