"""A heuristic that a game states as a method."""

import inspect
import pickle

import numpy as np
import pytest

import trickgym as tg
from tests.envs.kit.games import Everything
from tests.helpers import dealt, play, positions
from trickgym.agents.specs import names_for
from trickgym.envs.jit.threads import Runner
from trickgym.envs.kit.compiler.seated import Seated
from trickgym.envs.kit.compiling import compiled_heuristic
from trickgym.envs.kit.fields import around
from trickgym.envs.tables.game import engine_of
from trickgym.envs.tables.table import record_of


class Dare(tg.Rules):
    seats, hand_size = 3, 3
    deck = tg.deck("QKA")
    calls = ("pass", "dare")

    mistake: str = tg.option("none", "", ["none", "revoke", "call", "nothing"])
    dared: tg.BySeat[bool] = tg.private()

    def on_dare(self, call):
        self.dared[self.seat] = call == "dare"
        self.lead(self.seat)

    def score(self, seat):
        return self.tricks[seat]

    def heuristic(self):
        if self.phase == "dare":
            return "dare" if self.hand & tg.cards("A") else "pass"
        if self.mistake == "revoke":
            return next(iter(self.hand))
        if self.mistake == "call":
            return "pass"
        if self.mistake == "none":
            return max(self.playable(), key=lambda card: self.rank_of(card) * (1 if self.dared[self.seat] else -1))


def test_the_method_is_the_games_heuristic():
    agent = tg.agent("heuristic", Dare)
    assert agent.name == "heuristic" and names_for(agent.game) == ["random", "heuristic", "search"]
    for hand, moves in (("QC KD AH", ["dare", "AH"]), ("QC KD KH", ["pass", "QC"])):
        table = dealt(Dare, 2, [hand, "QD QH QS", "KC AC AD"])
        for move in moves:
            assert agent.act(table.view(0)) == move
            table.play(move)


@pytest.mark.parametrize(
    ("mistake", "said", "line"),
    [
        ("revoke", "not legal", "return next(iter(self.hand))"),
        ("call", "not legal", "return 'pass'"),
        ("nothing", "gives None", "return"),
    ],
)
def test_a_move_that_is_not_legal_is_an_error_with_its_line(mistake, said, line):
    game = tg.Game(Dare, mistake=mistake)
    with pytest.raises(tg.RulesError, match=said) as raised:
        tg.simulate(game, "heuristic", 1000)
    assert __file__ in str(raised.value) and f"`{line}`" in str(raised.value)
    with pytest.raises(tg.RulesError, match=f"(?s){said}.*hands.*moves"):
        tg.check_game(game)


def first_card(self):
    return next(iter(self.playable()))


def hand_of(self, seat):
    return self.hands[seat]


def another_hand(self):
    return first_card(self) if self.hands[self.left_of(self.seat)] else "pass"


def through_a_helper(self):
    return first_card(self) if hand_of(self, self.dealer) else "pass"


def every_hand(self):
    return first_card(self) if any(self.hands) else "pass"


def a_seat_that_changes(self):
    seat = self.seat
    for _ in self.hand:
        if self.hands[seat] & tg.HEARTS:
            return "pass"
        seat = self.dealer
    return first_card(self)


def the_kitty(self):
    return first_card(self) if self.kitty else "pass"


def buried_cards(self):
    return first_card(self) if self.buried else "pass"


def the_first_buried(self):
    return first_card(self) if self.first_buried else "pass"


def a_holder(self):
    return first_card(self) if self.holder("AS") == 0 else "pass"


def a_private_entry(self):
    return first_card(self) if self.is_partner[0] else "pass"


def every_private_entry(self):
    return first_card(self) if any(self.is_partner) else "pass"


def assigning(self):
    self.price = 100
    return "pass"


def revealing(self):
    return first_card(self) if self.reveal("AS") == 0 else "pass"


def several_cards(self):
    return self.hand


PEEKS = (
    *(another_hand, through_a_helper, every_hand, a_seat_that_changes, the_kitty, buried_cards, the_first_buried),
    *(a_holder, a_private_entry, every_private_entry),
)
REFUSED = dict.fromkeys(PEEKS, "only what the seat to act knows") | {
    assigning: "cannot assign self.price",
    revealing: "cannot change the table",
    several_cards: "one card or call",
}


@pytest.mark.parametrize("method", REFUSED, ids=lambda method: method.__name__)
def test_a_heuristic_that_peeks_or_changes_the_table_is_refused_with_its_line(method):
    with pytest.raises(tg.RulesError, match=REFUSED[method]) as raised:
        compiled_heuristic(engine_of(tg.Game(Everything)).definition.shape, method)
    lines, first = inspect.getsourcelines(hand_of if method is through_a_helper else method)
    assert any(f"{__file__}, line {first + n}," in str(raised.value) for n in range(len(lines)))


def test_a_heuristic_is_read_only_when_it_is_first_used():
    class Peeking(Dare):
        heuristic = the_kitty

    agent = tg.agent("heuristic", Peeking)
    with pytest.raises(tg.RulesError, match=r"not self\.kitty"):
        agent.as_player(Runner())


def test_a_heuristic_that_is_compiled_wrongly_is_refused(monkeypatch):
    class Miscompiled(Dare):
        heuristic = Dare.heuristic

    monkeypatch.setattr(Seated, "choice_of", lambda self, move: self.ranged("first(legal)", 0, 63))
    with pytest.raises(tg.RulesError, match="differ in heuristic"):
        tg.simulate(Miscompiled, "heuristic", 1)


class Thumbs:
    heuristic = Dare.heuristic


def test_a_heuristic_counts_only_for_the_class_that_states_it():
    class Variant(Dare):
        pass

    class Without(Dare):
        heuristic = None

    class Naming(Dare):
        heuristic = Dare.heuristic

    class Mixing(Thumbs, Dare):
        pass

    class OfMixing(Mixing):
        pass

    names = [tg.agent("heuristic", rules).name for rules in (Variant, Without, OfMixing, Naming, Mixing)]
    assert names == ["stand-in"] * 3 + ["heuristic"] * 2


def test_a_game_may_have_its_own_use_for_the_names_that_heuristics_read():
    class Owing(Dare):
        outstanding: int = tg.public(range(3))

    assert "outstanding" in engine_of(tg.Game(Owing)).definition.shape.slots


def test_the_stand_in_is_still_itself_after_pickling():
    agents = [pickle.loads(pickle.dumps(tg.agent(spec, "spades"))) for spec in ("stand-in", "heuristic")]
    views = tg.Batch.of(list(positions(tg.Game("spades"), 30))).views()
    assert [agent.name for agent in agents] == ["stand-in", "heuristic"]
    assert agents[0].act(views).tolist() == tg.agent("stand-in", "spades").act(views).tolist()
    assert agents[0].act(views).tolist() != agents[1].act(views).tolist()


def test_public_facts_follow_the_play():
    table = play(dealt(Dare, 2, ["QC KD AH", "QD QH QS", "KC AC AD"]), "pass QC QS")
    record = record_of(table)
    rules = around(engine_of(table.game).definition.shape, record.view(np.recarray)[0])
    assert rules.outstanding == ["QD", "QH", "KD", "KH", "KS", "AH", "AS"]
    assert [set(rules.shown_out_of(seat)) for seat in range(3)] == [set(), {"QC", "KC", "AC"}, set()]
    assert rules.stronger_than("QD") == ["KD", "AD"]


@pytest.mark.parametrize("game", [Dare, "spades"])
def test_it_chooses_the_same_from_the_view_as_from_the_table(game):
    agent = tg.agent("heuristic", game)
    for table in positions(agent.game, 300):
        assert agent.game.actions[agent.choose_at(record_of(table))[0]] == agent.act(table.view(table.seat))


@pytest.mark.slow
def test_the_stand_in_plays_a_game_whose_heuristic_is_written_by_hand():
    result = tg.evaluate("euchre", "stand-in", "random", 200)
    assert result.mean > result.ci95 and tg.agent("stand-in", "euchre").name == "stand-in"
