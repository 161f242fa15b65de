import subprocess
import sys

import pytest

import trickgym as tg


def test_eval_json_is_the_librarys_result(trickgym):
    report = trickgym(
        "eval scrunch heuristic random --deals 200 --seed 3 --rule schedule=10 --rule hook=false --json"
    ).json()
    result = tg.evaluate(tg.Game("scrunch", schedule=(10,), hook=False), "heuristic", "random", 200, 3)
    assert [report[key] for key in ("mean", "ci95", "deals", "behaviour")] == [
        result.mean,
        result.ci95,
        200,
        result.behaviour,
    ]


def test_eval_prints_behaviour_beside_the_score(trickgym):
    printed = trickgym("eval euchre heuristic random --matches 20")
    assert all(word in printed.out for word in ("wins", "±", "call_rate", "alone_rate", "euchred_rate"))


def test_one_deal_has_no_interval(trickgym):
    assert trickgym("eval euchre random random --deals 1 --json").json()["ci95"] is None


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("eval poker random random", "unknown game 'poker'"),
        ("eval euchre genius random", "unknown agent 'genius'"),
        ("eval euchre random random --rule trumps=4", "no option 'trumps'"),
        ("eval euchre random random --rule target", "name=value"),
        ("eval euchre random random --rule target=ten", "target must be a whole number"),
        ("eval euchre random random --deals 0", "deals must be"),
        ("eval euchre random random --deals many", "--deals"),
        ("eval euchre random random --deals 5 --matches 5", "not both"),
        ("eval euchre", "Missing argument"),
        ("deal", "No such command"),
        ("train euchre --minutes -1", "minutes must be"),
        ("train euchre --set depht=3", "unknown setting 'depht'"),
        ("train euchre --set game=scrunch", "contradicts the command's game"),
        ("train euchre --set rules=target", "--rule NAME=VALUE"),
        ("train euchre --set seed=1 --seed 2", "contradicts --seed 2"),
        ("train euchre --resume", "needs --out"),
        ("train euchre --device abacus", "device 'abacus' cannot be used"),
    ],
)
def test_a_mistake_is_one_line_and_exit_2(trickgym, words, cause):
    assert cause in trickgym(words).mistake()


def test_control_characters_in_a_mistake_stay_text(trickgym):
    assert "\x1b" not in trickgym("eval euchre", "\x1b[2J\n[red]").mistake()


def test_a_missing_extra_says_what_to_install():
    program = "import sys; sys.modules['torch'] = None; from trickgym.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "train", "euchre"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, 'error: torch is not installed; run: pip install "trickgym[train]"\n')
