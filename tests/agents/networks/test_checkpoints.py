import numpy as np
import pytest

import trickgym as tg
from trickgym.agents.networks import checkpoint, policy
from trickgym.agents.specs import WEIGHTS


def test_a_checkpoint_with_one_bit_changed_is_refused(tmp_path):
    content = bytearray((WEIGHTS / "euchre.safetensors").read_bytes())
    content[-4] ^= 1
    (tmp_path / "policy.safetensors").write_bytes(content)
    with pytest.raises(ValueError, match="checksum"):
        tg.agent(tmp_path, "euchre")


def rules_with(moods=("calm", "bold"), levels=range(3), ways=("up", "down"), order=tg.SUITS, asks=("bid", "bet")):
    def answer(self, call):
        self.lead(self.seat)

    def score(self, seat):
        return self.tricks[seat]

    members = {"seats": 2, "hand_size": 2, "deck": tg.deck("KA"), "calls": ["go"], "suits": order, "score": score}
    members |= {"mood": tg.public(moods), "level": tg.public(levels), "way": tg.option("up", "", ways)}
    members |= {f"on_{question}": answer for question in asks}
    return type("Moody", (tg.Rules,), members | {"__annotations__": {"mood": str, "level": int}})


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"moods": ("bold", "calm")}, "values of mood"),
        ({"moods": ("calm", "wild")}, "values of mood"),
        ({"levels": range(1, 4)}, "values of level"),
        ({"ways": ("down", "up")}, "values of way"),
        ({"order": tg.SUITS[::-1]}, "suits"),
        ({"asks": ("bet", "bid")}, "questions"),
    ],
)
def test_a_checkpoint_is_refused_once_an_input_would_mean_something_else(tmp_path, change, named):
    checkpoint.save(tmp_path / "net", checkpoint.Checkpoint(tg.Game(rules_with()), {}, {}))
    again = rules_with()
    assert checkpoint.load(tmp_path / "net").game.rules is again
    changed = rules_with(**change)
    assert tg.Game("moody").rules is changed
    with pytest.raises(ValueError, match=f"when the {named} in moody were others"):
        checkpoint.load(tmp_path / "net")


class Worded(tg.Rules):
    seats, hand_size = 2, 2
    deck = tg.deck("KA")
    is_backwards: bool = tg.option(False)

    @property
    def calls(self):
        return ["low", "high"] if self.is_backwards else ["high", "low"]

    def on_bid(self, call):
        self.lead(self.seat)

    def score(self, seat):
        return self.tricks[seat]


def test_a_checkpoint_is_refused_under_options_that_give_its_calls_other_numbers(tmp_path):
    game = tg.Game(Worded)
    layers = [(np.zeros((64, inputs), "f4"), np.zeros(64, "f4")) for inputs in (game.feature_size, 64)]
    checkpoint.save(tmp_path / "net", checkpoint.Checkpoint(game, policy.tensors_of(layers), {}))
    assert tg.agent(tmp_path / "net", game).game == game
    with pytest.raises(ValueError, match="changes the layout"):
        tg.agent(tmp_path / "net", game.replace(is_backwards=True))
