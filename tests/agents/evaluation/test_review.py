import re

import pytest

import trickgym as tg
from tests.helpers import FIXTURES, dealt, each_name, finish, play

QUICK = "review --agent search:worlds=64"


def test_a_blunder_is_marked_and_its_cost_is_exact(trickgym, tmp_path):
    table = dealt(
        "euchre", 3, ["JH JD AH KH QH", "9C TC JC QC KC", "9S TS JS QS KS", "AC AS AD KD TH"], "9H", episode="hand"
    )
    tg.write_records(tmp_path / "game", finish(play(table, "order KD together")))
    report = trickgym(f"{QUICK} --json", tmp_path / "game").json()
    (worst,) = report["players"][0]["worst"]
    assert (worst["action"], worst["choice"], worst["cost"]) == ("together", "alone", pytest.approx(2))
    assert report["players"][0]["cost"] == pytest.approx(2) and worst["open_hand"] is None
    assert set(report["decisions"][3]["open_hand"].values()) == {2}


@each_name
def test_random_play_costs_more_than_the_heuristics_and_noise_is_not_a_mistake(name, trickgym, tmp_path):
    game = tg.Game(name, **{"euchre": {"target": 20}, "sheepshead": {}, "scrunch": {"schedule": (7,) * 6}}[name])
    table, bots = tg.Table(game), [tg.agent(spec, game) for spec in ["random", *["heuristic"] * 4]]
    unforced = 0
    while not table.done:
        unforced += len(table.legal_actions()) > 1
        table.play(bots[table.seat].act(table.view(table.seat)))
    tg.write_records(tmp_path / "game", table)
    report = trickgym(f"{QUICK} --json", tmp_path / "game").json()
    assert len(report["decisions"]) == unforced
    assert report["players"][0]["cost"] > max(player["cost"] for player in report["players"][1:])
    assert all(d["cost"] > 3 * d["error"] for d in report["decisions"] if d["mistake"])
    assert any(d["cost"] > 0 and not d["mistake"] for d in report["decisions"])


def test_unknown_cards_are_sampled_or_skipped_and_never_shown(trickgym):
    report = trickgym(f"{QUICK} --json", FIXTURES / "small.egn").json()
    first = [d for d in report["decisions"] if d["hand"] == 1]
    assert {(d["seat"], d["sampled"]) for d in first} == {(0, False), (1, False), (3, True)} and report["skipped"]
    assert all(d["action"] != "??" for d in first) and all(
        d["open_hand"] is None for d in report["decisions"] if d["hand"] == 3
    )


def test_names_and_comments_stay_text(trickgym, tmp_path):
    hostile = r"<script>x</script>\u001b[2J[red]\n\u202e"
    text = (FIXTURES / "small.egn").read_text()
    for plain in ("Ann", "A fine lead.", "Kitchen table"):
        text = text.replace(plain, hostile)
    (tmp_path / "game.egn").write_text(text)
    outputs = [trickgym(words, tmp_path / "game.egn").out for words in ("replay", QUICK)]
    assert trickgym(f"{QUICK} --html", tmp_path / "page.html", tmp_path / "game.egn").status == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert all(
        r"<script>x</script>\x1b[2J[red]\n" in out and "\x1b" not in out and "\u202e" not in out for out in outputs
    )
    assert "<script" not in page and "&lt;script&gt;" in page and "http" not in page


def test_the_page_opens_with_the_costliest_position_and_the_odds_of_both_moves(trickgym, tmp_path):
    table = dealt("scrunch", 3, ["AS 2H", "3H 9H", "AH 4H", "5H 6C"], "2S", schedule=(2,))
    tg.write_records(tmp_path / "game", finish(play(table, "bid0 bid0 bid1 bid0")))
    first = trickgym(f"{QUICK} --json", tmp_path / "game").json()["decisions"][0]
    assert first["odds"]["makes the bid"][0] == 0 < 0.5 < first["odds"]["makes the bid"][1]
    assert first["odds"]["takes too many"][0] == pytest.approx(1)
    assert re.search(r"makes the bid: \d+% with bid1, 0% with bid0", trickgym(QUICK, tmp_path / "game").out)
    trickgym(f"{QUICK} --html", tmp_path / "page.html", tmp_path / "game")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    lesson = page[page.index("costliest") : page.index("Totals")]
    assert all(
        words in lesson for words in ("dealt by seat 3", "trump spades", "A♠", "Better was <b>bid 1", "makes the bid")
    )
    assert page.count('type="radio"') == 4 + 8 + 1


def test_one_seat_is_reviewed_and_every_mistake_has_its_place_and_its_reason(trickgym, tmp_path):
    tg.write_records(tmp_path / "game", finish(tg.Table(tg.Game("scrunch", schedule=(6,) * 8))))
    decisions = trickgym(f"{QUICK} --seat 2 --json", tmp_path / "game").json()["decisions"]
    mistakes = [d for d in decisions if d["mistake"]]
    assert {d["seat"] for d in decisions} == {2} and len(mistakes) > 5
    assert all(d["choice"] in d["reason"].split()[:2] and "points" not in d["reason"] for d in mistakes)
    assert any(re.search(r"raises the chance that you make the bid, from \d+% to \d+%", d["reason"]) for d in mistakes)
    assert not any(re.search("risk that you make the bid|chance that you take too", d["reason"]) for d in mistakes)
    printed = trickgym(f"{QUICK} --seat 2", tmp_path / "game").out
    assert "The smaller mistakes" in printed and all(d["reason"] in printed for d in mistakes)
    assert "--seat must be" in trickgym(f"{QUICK} --seat 4", tmp_path / "game").mistake()


def test_a_players_total_is_the_cost_of_its_mistakes(trickgym, tmp_path):
    tg.write_records(tmp_path / "game", finish(tg.Table(tg.Game("scrunch", schedule=(6,) * 4))))
    report = trickgym(f"{QUICK} --json", tmp_path / "game").json()
    for seat, player in enumerate(report["players"]):
        costs = [d["cost"] for d in report["decisions"] if d["seat"] == seat and d["mistake"]]
        assert costs and player["cost"] == pytest.approx(sum(costs))


def test_a_moon_that_is_thrown_away_is_explained_by_the_moon(trickgym, tmp_path):
    """Seat 0 has every penalty so far. Its ace takes the last hearts, and its two of hearts gives some away."""
    hands = [
        "2C AC KC QC JC AS KS QS AH KH QH JH 2H",
        "3C 6C 9C 2D 3D 4D 5D 2S 3S 4S 3H 4H 5H",
        "4C 7C TC 6D 7D 8D 9D 5S 6S 7S 6H 7H 8H",
        "5C 8C TD JD QD KD AD 8S 9S TS JS 9H TH",
    ]
    table = dealt("hearts", 3, hands, passing="none", episode="hand", must_break=False)
    play(table, "2C 3C 4C 5C 8C AC 6C 7C KC 9C TC TD AS 2S 5S 8S KS 3S 6S 9S QS 4S 7S TS AH 3H 6H 9H KH 4H 7H TH 2H")
    tg.write_records(tmp_path / "game", finish(table))
    (worst, *_) = trickgym(f"{QUICK} --json", tmp_path / "game").json()["players"][0]["worst"]
    assert worst["action"] == "2H" and "raises the chance that you get to shoot the moon" in worst["reason"]
    assert "card points" not in worst["reason"]
