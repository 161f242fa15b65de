"""What a release stores of games that the kit compiles whole: Hearts, Spades and a user's own.

To add a release's fixtures, run `python -m tests.released_kit FOLDER` with that release installed. Pickles name the
classes here, so this module keeps its name.
"""

import json
import lzma
import pickle
import sys
import tempfile
from pathlib import Path

import gymnasium
import pettingzoo
import torch

import trickgym as tg
from tests import released
from trickgym import cli


class Nap(tg.Rules):
    """The highest bidder takes the kitty and names trump, and wins or loses its bid."""

    seats, hand_size = 3, 4
    deck = tg.deck("JQKA")
    calls = ("pass", "bid1", "bid2", "bid3", "bid4", *tg.SUITS)

    stake: int = tg.option(1, "what a trick of the bid is worth", range(1, 4))
    ties: str = tg.option("lose", "what a bid that is made exactly does", ["lose", "win"])

    bid: tg.BySeat[int] = tg.public(range(5), "its bid; 0 is a pass", start=None)
    bidder: tg.Seat = tg.public("it bid most")
    contract: str = tg.public(["none", "low", "high"], "how much was bid")
    had_ace: tg.BySeat[bool] = tg.private("you were dealt an ace")
    made: tg.BySeat[int] = tg.public(range(4), "its bids made in this match", kept=True)

    def begin(self):
        for seat in range(self.seats):
            self.had_ace[seat] = len(self.hands[seat] & tg.cards("A")) > 0

    def may_bid(self):
        """Each bid must be higher than the last."""
        highest = 0 if self.bidder is None else self.bid[self.bidder]
        return ["pass", *self.calls[highest + 1 : 5]]

    def on_bid(self, call):
        """How many tricks will you take?"""
        self.bid[self.seat] = self.calls.index(call)
        if call != "pass":
            self.bidder = self.seat
            self.contract = "high" if self.bid[self.seat] > 2 else "low"
        if self.seat != self.dealer:
            self.ask(self.left_of(self.seat), "bid")
        elif self.bidder is None:
            self.end_hand()
        else:
            self.take_kitty(self.bidder)
            self.ask(self.bidder, "discard")

    def on_discard(self, card):
        """Put away as many cards as you took."""
        self.put_away(card)
        if len(self.hand) == self.hand_size:
            self.ask(self.seat, "trump")

    def may_trump(self):
        return tg.SUITS

    def on_trump(self, call):
        """Which suit is trump?"""
        self.trump = call
        self.lead(self.seat)

    def has_made(self, seat):
        if self.ties == "win":
            return self.tricks[seat] >= self.bid[seat]
        return self.tricks[seat] > self.bid[seat]

    def score(self, seat):
        """The bidder wins or loses its bid, times the stake."""
        if seat != self.bidder:
            return 0
        return self.stake * (self.bid[seat] if self.has_made(seat) else -self.bid[seat])

    def after_hand(self):
        if self.bidder is not None and self.has_made(self.bidder):
            self.made[self.bidder] += 1


class FeatureNet(torch.nn.Module):
    reads = ("features",)

    def __init__(self, game):
        super().__init__()
        self.body = torch.nn.Linear(game.feature_size, 2)
        self.logits = torch.nn.Linear(2, game.feature_actions)

    def forward(self, features):
        return self.logits(self.body(features).tanh())


GAMES = {
    "hearts": ("hearts", {"target": 30}),
    "spades": ("spades", {"target": 100, "spade_leads": "always"}),
    "nap": (Nap, {"stake": 2, "ties": "win"}),
}
NAMED = {"hearts": "hearts", "spades": "spades", "nap": "python:tests.released_kit.Nap"}
MODULES = {"module-euchre": "euchre", "module-nap": Nap}  # whose runs are of a `FeatureNet`
RUN = "--steps 64 --threads 1 --set width=64 --set depth=1 --set critic_width=4 --set round_size=64 --set batch_size=64"
RUN += " --set teacher=0"


def game_of(name):
    rules, options = GAMES[name]
    return tg.Game(rules, **options)


def chances(agent):
    """Its probabilities at a few points of one hand, and the features there."""
    tables = [released.advance(tg.Table(agent.game, 3), moves) for moves in (1, 8, 14)]
    features = released.crc(tg.Batch.of(tables, features=True).current().obs)
    return [features, [agent.probabilities(table.view(table.seat)) for table in tables]]


def serving(folder):
    from fastapi.testclient import TestClient

    from trickgym.web.app import create_app

    offered = {name: name for name in ("random", "heuristic")}
    return TestClient(create_app(offered, game_of("nap"), "random", 7, folder), "http://127.0.0.1")


def _saved_tables(folder):
    client = serving(folder)
    for name, (_, options) in GAMES.items():
        agents = [None, *["random"] * (game_of(name).num_seats - 1)]
        scene = client.post("/api/tables", json={"game": name, "options": options, "agents": agents}).json()
        while scene["version"] < 20 or len(scene["legal"]) < 2:
            asked = {"version": scene["version"], "action": [*scene["legal"], ""][0]}
            verb = "move" if scene["legal"] else "advance"
            scene = client.post(f"/api/tables/{scene['id']}/{verb}", json=asked).json()


def _objects(scratch, records):
    for name in GAMES:
        game = game_of(name)
        batch = tg.Batch(game, 3, 2, skip_forced=True)
        step = batch.reset()
        while not step.done.any():
            step = batch.step(step.mask.argmax(1), keep_final=True)
        env = pettingzoo.make("aec", "trickgym/game-v0", game=game)
        env.reset(seed=1)
        yield from {
            f"game {name}": game,
            f"table {name}": released.advance(tg.Table(game, 1), 25 if name == "nap" else 75),
            f"view {name}": released.advance(tg.Table(game, 2), 19).view(1),
            f"batch {name}": (batch, step),
            f"views {name}": batch.views(),
            f"match {name}": next(match for match in tg.read_records(records) if match.game == game),
            f"agent {name} random": tg.agent("random", game, seed=3),
            f"aec {name}": env,
        }.items()
    trained = tg.agent(scratch / "run-nap", game_of("nap"))
    trained.name = "run"
    yield "agent nap run", trained
    yield "agent nap search", tg.agent("search:worlds=2", game_of("nap"), seed=3)
    single = gymnasium.make("trickgym/Game-v0", game=Nap, opponents="random")
    single.reset(seed=1)
    yield "one_seat nap", single


def write(target):
    records, expected = target / "records.jsonl", {}
    tg.write_records(records, [released.advance(tg.Table(game_of(name), 4), 130) for name in GAMES])
    for match in tg.read_records(records):
        expected[f"record {match.game.name}"] = released.play_on("match", match)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name, named in NAMED.items():
            assert cli.run(["train", named, *RUN.split(), "--out", str(scratch / f"run-{name}")]) == 0
            expected[f"folder run-{name}"] = chances(tg.agent(scratch / f"run-{name}", GAMES[name][0]))
        for name, game in MODULES.items():
            expected[f"folder {name}"] = chances(
                tg.learn(game, scratch / name, network=FeatureNet, critic_width=2, **released.MODULE_RUN)
            )
        _saved_tables(scratch / "tables")
        for path in scratch.iterdir():
            released.archive(path, target / f"{path.name}.tar.xz")
        stored = pickle.dumps(dict(_objects(scratch, records)))
        expected |= {key: released.play_on(key, value) for key, value in pickle.loads(stored).items()}
        for path in (scratch / "tables").iterdir():
            key = path.stem.removeprefix("table-")
            expected[f"saved {key}"] = released.play_saved_table(serving(scratch / "tables"), key)
    (target / "objects.pickle.xz").write_bytes(lzma.compress(stored))
    (target / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    from tests import released_kit  # pickles must name this module, and not __main__

    released_kit.write(Path(sys.argv[1]))
