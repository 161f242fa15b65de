import json

import jsonschema
import pytest
from hypothesis import given, settings

import trickgym as tg
from tests.envs.records.test_reading_records import read, seeded, tables
from tests.helpers import FIXTURES, outside_data, play
from trickgym.envs.tables.table import past_of
from trickgym.envs.tables.view import visible_record


def check_schema(path):
    jsonschema.validate(json.loads(path.read_text()), json.loads(outside_data("egn/egn-schema-v1.json").read_text()))


def real(name):
    (match,) = read(outside_data(f"egn/{name}.egn"))
    return match


def test_real_games_give_their_scores_and_survive_both_conversions(trickgym, tmp_path):
    expected = json.loads(outside_data("egn/expected.json").read_text())
    assert len(expected) == 14
    for name, result in expected.items():
        source = outside_data(f"egn/{name}")
        report = trickgym("replay --json", source).json()
        assert (report["game"], report["hands"], report["scores"]) == ("euchre", result["hands"], result["scores"] * 2)
        assert trickgym("convert", source, tmp_path / "ours.jsonl").status == 0
        assert trickgym("convert", tmp_path / "ours.jsonl", tmp_path / "back.egn").status == 0
        check_schema(tmp_path / "back.egn")
        assert trickgym("replay --json", tmp_path / "back.egn").json() == report


def test_the_special_files(trickgym):
    assert any(hand.comments for hand in real("annotated").hands)
    assert real("all_hands_given").table(0, 0).deal["hands"][0] == ["TH", "JD", "KH", "AH", "AS"]
    unfinished = real("unfinished")
    assert unfinished.hands[0].actions[-4:] == ["AC", "TC", "9C", "KC"] and unfinished.hands[0].points is None
    refusal = trickgym("replay", outside_data("egn/revoke.egn")).mistake()
    assert "revoke.egn: hand 1 (dealNumber 0): trick 1: QD does not follow clubs" in refusal
    with pytest.warns(tg.RecordWarning, match="the last 2 are left out"):
        assert real("plays_past_ten").done


def test_a_dealer_who_plays_five_other_cards_discarded_the_upcard():
    hand = real("game06").hands[4]
    assert hand.actions[3] == hand.deal["upcard"] and hand.deal["hands"][2] == ["??"] * 5


def test_unknown_cards_stay_unknown_and_samples_fit_the_play(trickgym):
    (match,) = read(FIXTURES / "small.egn")
    assert [match.unknown_cards(seat, 0) for seat in range(4)] == [0, 0, 5, 1] and match.hands[0].actions[1] == "??"
    for ask in (lambda: match.table(0), lambda: match.view(2, 0), lambda: match.view(3, 0)):
        with pytest.raises(ValueError, match=r"unknown|does not show"):
            ask()
    samples = [match.sample(0, 5, seed) for seed in range(30)]
    assert len({sample.history[1] for sample in samples}) > 5
    assert all(visible_record(sample.view(1)) == visible_record(match.view(1, 0, 5)) for sample in samples)
    assert set(tg.to_arrays([match]).seat[:12]) == {0, 1}
    assert trickgym("replay", FIXTURES / "small.egn").out.count("?? ?? ?? ?? ??") >= 1


@settings(seeded, max_examples=80)
@given(table=tables(["euchre"]))
def test_random_games_round_trip_and_pass_the_schema(table, tmp_path):
    tg.write_records(tmp_path / "game.egn", table)
    (match,) = read(tmp_path / "game.egn")
    assert (
        match.scores == table.scores and [hand[:3] for hand in match.hands[: len(past_of(table))]] == table.past_hands
    )
    assert all(match.game.options[key] == table.game.options[key] for key in ("target", "forced_alone", "loner_lead"))
    check_schema(tmp_path / "game.egn")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"1.4"', '"1.5"', "version '1.5'"),
        ('"std": false', '"joker": true', "lacks: 'joker'"),
        ('"std": false', '"num_deals": 8', "lacks: 'num_deals'"),
        ('"std": false', '"winning_score": 0', "winning_score"),
        ('"isAlone": true', '"cardExchanges": [{}]', "cardExchanges"),
        ('"isAlone": true', '"isAlone": false', "trick 1 has 3 cards"),
        ('"isAlone": true', '"isAlone": true, "aloneDefender": 1', "no defend_alone"),
        ('"deals": [', '"deals": ["AbC=", ', "bit-packed"),
        ('"Jh"', '"R"', "symbolic card"),
        ('"Order"', '"n"', "no-trump"),
        ('"Jd"', '"Jh"', "trick 2: JH has already been put down"),
    ],
)
def test_what_we_cannot_express_is_refused_by_name(trickgym, tmp_path, old, new, cause):
    (tmp_path / "game.egn").write_text((FIXTURES / "small.egn").read_text().replace(old, new, 1))
    assert cause in trickgym("replay", tmp_path / "game.egn").mistake()


def test_what_the_notation_cannot_hold_is_refused(tmp_path):
    long_game = play(tg.Table("euchre"), ["pass"] * 808)
    for games, cause in (
        (long_game, "at most 100 deals"),
        (tg.Table("scrunch"), "cannot hold"),
        ([long_game] * 2, "one game"),
    ):
        with pytest.raises(tg.RecordError, match=cause):
            tg.write_records(tmp_path / "game.egn", games)
    assert not list(tmp_path.iterdir())


def changed(tmp_path, change):
    document = json.loads((FIXTURES / "small.egn").read_text())
    change(document)
    (tmp_path / "game.egn").write_text(json.dumps(document))
    return tmp_path / "game.egn"


def test_n_is_a_nine_and_xx_an_unknown_card(tmp_path):
    def mark_unknown(document):
        deal = document["deals"][0]
        deal["initialState"]["playerCards"] = [["Xx"] * 5, ["Xx"], [], ["xx", "Xx"]]
        deal["phases"][0]["discard"] = "Xx"

    path = changed(tmp_path, mark_unknown)
    path.write_text(path.read_text().replace('"9', '"N'))
    assert '"N' in path.read_text() and read(path)[0].hands == read(FIXTURES / "small.egn")[0].hands


@pytest.mark.filterwarnings("error")
def test_a_final_score_that_the_play_does_not_give_is_warned_of(tmp_path):
    scores = read(FIXTURES / "small.egn")[0].scores
    assert read(changed(tmp_path, lambda document: document["metadata"].update(finalScore=scores[:2])))
    with pytest.warns(tg.RecordWarning, match=rf"finalScore is \[10, 3\], but the play comes to \[{scores[0]}, "):
        assert read(changed(tmp_path, lambda d: d["metadata"].update(finalScore=[10, 3])))[0].scores == scores


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda deal: deal["phases"][1]["tricks"].pop(), "it is unfinished: it stops in trick 5"),
        (lambda deal: deal["phases"][1]["tricks"][4].pop(), "it is unfinished: it stops in trick 5"),
        (
            lambda deal: deal.update(phases=[{"type": "EUCHRE_BIDDING", "calls": ["Pass"]}]),
            "it is unfinished: it stops during",
        ),
        (lambda deal: deal["phases"][1]["tricks"][1].__setitem__(0, "Xx"), "trick 2 has an unknown card"),
        (lambda deal: deal["initialState"].update(upCard="Xx"), "its upCard is unknown"),
    ],
    ids=range(5),
)
def test_a_deal_that_cannot_be_scored_is_named_with_the_true_reason(trickgym, tmp_path, change, cause):
    path = changed(tmp_path, lambda document: change(document["deals"][0]))
    assert f"hand 1 (dealNumber 0): {cause}" in trickgym("replay", path).mistake()


def test_the_binary_notation_is_refused_by_name(trickgym, tmp_path):
    (tmp_path / "game.egnb").write_bytes(b"\x00\n\x14Euchre Game Notation\x12\x031.4\xff")
    assert "binary form" in trickgym("replay", tmp_path / "game.egnb").mistake()
    assert "binary form" in trickgym("convert", FIXTURES / "small.egn", tmp_path / "new.egnb").mistake()


@pytest.mark.filterwarnings("error")
def test_version_1_0s_names_are_read_as_todays(tmp_path):
    def annotate(document):
        document["metadata"]["gameId"] = "final"
        document["deals"][0]["phases"][0]["callAnnotations"] = {"0": ["Bold."]}

    path = changed(tmp_path, annotate)
    (today,) = read(path)
    old_names = {"gameId": "matchId", "callAnnotations": "calls_annotations", "playAnnotations": "tricks_annotations"}
    for name, old_name in (old_names | {"1.4": "1.0.0"}).items():
        path.write_text(path.read_text().replace(name, old_name))
    (match,) = read(path)
    assert (match.hands, match.about) == (today.hands, today.about)
    assert match.about["gameId"] == "final" and match.hands[0].comments == {0: ["Bold."], 3: ["A fine lead."]}
    tg.write_records(tmp_path / "kept.jsonl", match)


def test_version_1_0s_card_exchanges_are_refused_too(tmp_path):
    with pytest.raises(tg.RecordError, match="cardExchanges"):
        read(changed(tmp_path, lambda document: document["deals"][0]["phases"][0].update(card_exchanges=[{}])))


def test_nothing_is_dropped_without_a_word(tmp_path):
    (match,) = read(changed(tmp_path, lambda document: document["metadata"].update(teams=["Us", "Them"])))
    with pytest.warns(tg.RecordWarning, match="'teams' entries are not carried over"):
        tg.write_records(tmp_path / "game.jsonl", match)
    with pytest.warns(tg.RecordWarning, match="cannot hold its 'place', or its 'date'"):
        tg.write_records(tmp_path / "game.egn", tg.Match("euchre", about={"place": "home", "date": "Tuesday"}))
