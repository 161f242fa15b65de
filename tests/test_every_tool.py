"""Positions in words, records with gaps, called sides and models of hidden moves, for games that have only rules."""

import json
import random
from types import SimpleNamespace

import numpy as np
import pytest

import trickgym as tg
from examples.five_hundred.five_hundred import FiveHundred
from examples.schnapsen.schnapsen import Schnapsen
from tests.envs.kit.games import CalledAce, Whist
from tests.envs.kit.small_games import Exposed
from tests.helpers import play
from trickgym.agents.evaluation.review import Review
from trickgym.agents.search.weighing import DOUBTS, SIEVE, OpponentModel, set_up, weigh
from trickgym.envs.core.sampling import SAMPLER, prepare, redeal
from trickgym.envs.jit.compile import Entry
from trickgym.envs.jit.memory import assign, stack
from trickgym.envs.jit.record import packed
from trickgym.envs.jit.threads import Runner
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import record_of, table_of
from trickgym.envs.tables.view import visible_record

pytestmark = pytest.mark.slow
each_game = pytest.mark.parametrize("game", ["hearts", "spades", FiveHundred])


def played(game, seed, moves=None):
    """A match between heuristics, stopped after so many moves, or after its first hand."""
    table, player = tg.Table(game, seed), tg.agent("heuristic", game)
    while not table.done and (moves := None if moves is None else moves - 1) != -1:
        if moves is None and table.past_hands:
            break
        table.play(player.act(table.view(table.seat)))
    return table


def in_words(table):
    """All that the seat to act could say of its position."""
    seat, deal, t = table.seat, table.deal, record_of(table)[0]
    seen = table.game.decode(table.observe(seat))
    known = {"seat": seat, "dealer": deal["dealer"], "hand": deal["hands"][seat], "upcard": deal.get("upcard")}
    known |= {"history": table.view(seat).history, "scores": table.scores, "hands_played": len(table.past_hands)}
    known |= {name: seen[name] for name in ("kitty", "received") if seen.get(name)}
    return known | ({"bags": t["bags"].tolist()} if "bags" in seen else {})


@each_game
def test_a_position_in_words_is_the_view_that_the_table_gives(game):
    chance, given = random.Random(0), set()
    for seed in range(60):
        table = played(game, seed, chance.randrange(260))
        if not table.done:
            known = in_words(table)
            assert tg.View.of(game, **known) == table.view(table.seat)
            given |= known.keys()
    assert {"hearts": "received", "spades": "bags", FiveHundred: "kitty"}[game] in given


def test_a_position_with_the_dealers_own_upcard_is_given_in_words():
    for seed in range(8):
        table = tg.Table(Whist, seed)
        for _ in range(3 * seed):
            table.play(table.legal_actions()[0])
        assert tg.View.of(Whist, **in_words(table)) == table.view(table.seat)


def test_what_a_position_leaves_open_is_asked_for():
    known = in_words(played("hearts", 0, 13))
    with pytest.raises(ValueError, match="give them as received"):
        tg.View.of("hearts", **known | {"received": ()})
    with pytest.raises(ValueError, match="has not picked up any cards"):
        tg.View.of("hearts", **in_words(played("hearts", 0, 0)) | {"received": known["hand"][:1]})
    table = play(tg.Table(FiveHundred), "bid6_spades pass pass pass")
    with pytest.raises(ValueError, match="give it as kitty"):
        tg.View.of(FiveHundred, **in_words(table) | {"kitty": None})
    with pytest.raises(ValueError, match="bags is out of its range"):
        tg.View.of("spades", **in_words(tg.Table("spades")) | {"bags": [10] * 4})


class Counts(tg.Rules):
    """The dealer says how many aces it holds."""

    seats, hand_size, deck = 3, 3, tg.deck("QKA")
    aces: int = tg.public(range(4))

    def begin(self):
        self.aces = self.announce(len(self.hands[self.dealer] & tg.cards("A")))

    def score(self, seat):
        return self.tricks[seat]


def test_a_fact_that_was_announced_is_given_by_name():
    table = tg.Table(Counts, 3)
    with pytest.raises(ValueError, match="knows aces, which its cards and the moves do not settle"):
        tg.View.of(Counts, **in_words(table))
    assert tg.View.of(Counts, **in_words(table), aces=int(record_of(table)["aces"][0])) == table.view(table.seat)


def test_advice_takes_passed_cards_a_kitty_and_kept_fields(trickgym):
    hand = "2C,5C,9C,3D,7D,KD,2H,6H,QH,3S,8S,QS,AS"
    passing = f"--position 1 --after QS,AS,KD,{','.join(['??'] * 9)} --received AC,KC,AH"
    advice = trickgym(f"advise hearts --hand {hand} {passing} --agent search:worlds=8 --json").json()
    assert list(advice["values"]) == ["2C"]
    bags = "--score 120,-30 --hands-played 2 --fact bags=9,2,9,2"
    assert len(trickgym(f"advise spades --hand {hand} {bags} --agent search:worlds=8 --json").json()["values"]) == 14
    bidder = "--hand BJ,JS,JC,AS,KS,5D,6D,7H,8H,9H --kitty 4D,4H,QS --after bid7_spades,pass,pass,pass"
    advice = trickgym(f"advise python:{FiveHundred.__module__}.FiveHundred {bidder} --json").json()
    assert len(advice["values"]) == 13 and advice["best"][-1] in "DH"


def test_advice_takes_a_stock_and_a_dummy(trickgym):
    drawn = "--hand JC,QC,KC,TD,AH --upcard JS --after pass,AH,JH --stock AS"
    advice = trickgym(f"advise python:{Schnapsen.__module__}.Schnapsen {drawn} --agent search:worlds=8 --json").json()
    assert set(advice["values"]) == {"pass", "close", "marry_clubs"}
    small = f"advise python:{Exposed.__module__}.Exposed --position 4 --hand AS,AH --after TH --agent search:worlds=8"
    assert set(trickgym(f"{small} --shown 2=QH,KH --json").json()["values"]) == {"QH", "KH"}
    assert "give them as shown" in trickgym(small).err


def with_gaps(table, seat, tmp_path):
    """A record of the first hand as one seat could have written it down."""
    tg.write_records(path := tmp_path / "whole.jsonl", [table])
    line = json.loads(path.read_text())
    hand = line["hands"][0]
    line["hands"] = [hand]
    ended = table_of(table.game, table._past[0])
    hand["actions"] = ended.view(seat).history
    deal = hand.get("deal", hand)
    deal["hands"] = [cards if other == seat else ["??"] * len(cards) for other, cards in enumerate(deal["hands"])]
    line.pop("scores", None)
    path.write_text(json.dumps(line) + "\n")
    return path


@pytest.mark.parametrize("game", ["hearts", "spades", FiveHundred, "sheepshead"])
def test_a_hand_that_one_seat_wrote_down_is_read_and_scored(game, tmp_path):
    for seed in range(12):
        table, seat = played(game, seed), seed % 4
        whole = table.past_hands[0]
        if len(whole.actions) < 10 or (game == "sheepshead" and "pick" not in whole.actions):
            continue
        (match,) = tg.read_records(with_gaps(table, seat, tmp_path))
        assert match.hands[0].points == whole.points
        for shown, dealt in zip(match.hands[0].deal["hands"], whole.deal["hands"], strict=True):
            assert set(shown) - {"??"} <= set(dealt)
        if not match.unknown_cards(seat, 0):
            assert match.view(seat, 0, 9) == play(tg.Table(game, deal=whole.deal), whole.actions[:9]).view(seat)
        assert match.sample(0, seed=seed).past_hands[0].points == whole.points


def test_a_review_states_no_guess_at_the_blind_as_a_fact(tmp_path):
    table = next(t for seed in range(9) if "pick" in (t := played("sheepshead", seed)).past_hands[0].actions)
    picker = int(table._past[0]["taker"][0])
    for seat, is_told in ((picker, True), ((picker + 1) % 5, False)):
        (match,) = tg.read_records(with_gaps(table, seat, tmp_path))
        account = " ".join(Review._account(SimpleNamespace(match=match), 0))
        assert "picked, and" in account and ("Blind:" in account) == is_told


def test_a_score_that_depends_on_unknown_cards_is_refused(tmp_path):
    class Kitty(tg.Rules):
        """The last trick takes the cards that were not dealt, and it matters who was dealt the ace of spades."""

        seats, hand_size, deck = 2, 2, tg.deck("KA")

        def on_trick(self, winner):
            self.end_hand()

        def score(self, seat):
            return self.tricks[seat] + 5 * ("AS" in self.hands[seat])

    deal = {"dealer": 1, "hands": [["KC", "KD"], ["AC", "KH"]]}
    table = play(tg.Table(Kitty, deal=deal), "KC AC")
    with pytest.raises(tg.RecordError, match="the score of this hand depends on cards that are not known"):
        list(tg.read_records(with_gaps(table, 0, tmp_path)))


def test_a_partner_takes_the_seats_of_a_side_that_the_cards_decide():
    asked = []

    def partner(obs, mask):
        asked.extend(tg.Game(CalledAce).decode(row) for row in obs)
        return mask.argmax(1)

    assert tg.evaluate(CalledAce, "random", "random", 200, partner=partner).ci95 > 0
    has_had_the_ace = ["AS" in [*seen["hand"], *seen["played"][0]] for seen in asked]
    assert 0.1 < np.mean(has_had_the_ace) < 0.9
    with pytest.raises(ValueError, match="partner"):
        tg.evaluate("hearts", "random", "random", 8, partner="random")


@Entry
def _weighed(views: np.ndarray, models: np.ndarray, worlds: np.ndarray, weights: np.ndarray):
    sampler, sieve = stack(SAMPLER, 1)[0], stack(SIEVE, 1)[0]
    prepare(sampler, views[0], views[0].seat)
    set_up(sieve, views[0].moves, 1, False)
    for i in range(len(worlds)):
        assign(worlds[i], views[0])
        redeal(sampler, worlds[i], views[0].seat, i)
        weights[i] = weigh(sampler, worlds[i], views[0], models[0], sieve, i)


@pytest.mark.parametrize("game", ["hearts", FiveHundred])
def test_search_takes_hidden_cards_to_have_been_chosen_by_its_model(game):
    """Random ones would be the heuristic's own choice about once in ten."""
    agreed = []
    for seed in range(6):
        table = played(game, seed, 12 if game == "hearts" else 0)
        player = tg.agent("heuristic", game)
        while "??" not in (view := table.view(table.seat)).history:
            table.play(player.act(view))
        model = player.as_player(Runner())
        settings = packed(OpponentModel, {"chooser": model.chooser, "settings": model.settings} | DOUBTS)
        worlds, weights = np.repeat(visible_record(view), 40), np.zeros(40)
        _weighed[engine_of(table.game).state](visible_record(view), settings, worlds, weights)
        assert weights.any()
        for row in np.flatnonzero(weights):
            world = table_of(table.game, worlds[row : row + 1])
            assert world.view(view.seat) == view
            replay = tg.Table(game, deal=world.deal, scores=world.scores)
            for seen, move in zip(view.history, world.history, strict=True):
                agreed += [player.act(replay.view(replay.seat)) == move] if seen == "??" else []
                replay.play(move)
    assert np.mean(agreed) > 0.6
