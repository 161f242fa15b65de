"""What a release stores, and how it plays on from there. Only the public interface is used.

To add a release's fixtures, run this file with that release installed, and name a new folder.
"""

import json
import lzma
import pickle
import subprocess
import sys
import tarfile
import tempfile
import zlib
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo

import trickgym as tg

GAMES = {
    "euchre": {"stick_the_dealer": True, "target": 5},
    "sheepshead": {"hands": 3, "go_alone": True, "reward": "points"},
    "scrunch": {"players": 5, "schedule": (3, 7)},
}
RUN = "--steps 64 --threads 1 --set width=64 --set depth=1 --set critic_width=4 --set round_size=64 --set batch_size=64"
RUN += " --set teacher=0 --set critic=0.4 --set pool_tables=0.3"


def crc(*arrays):
    return zlib.crc32(b"".join(np.ascontiguousarray(array).tobytes() for array in arrays))


def advance(table, moves):
    for move in range(moves):
        if not table.done:
            table.play(table.legal_actions()[-(move % 2)])
    return table


def _batch(batch):
    """The batch is pickled beside its last step."""
    batch, step = batch
    sums = [crc(batch.final_observations(), batch.hidden())]
    for _ in range(60):
        step = batch.step(step.mask.argmax(1), keep_final=True)
        sums.append(crc(*step))
    return [batch.tables, batch.threads, batch.skip_forced, zlib.crc32(str(sums).encode()), crc(*batch.reset())]


def _agent(bot):
    table = tg.Table(bot.game, 5)
    for _ in range(12):
        table.play(bot.act(table.view(table.seat)))
    return [table.history, tg.simulate(bot.game, bot, 3).tolist()]


def _pettingzoo(env):
    seen = []
    for _ in env.agent_iter():
        obs, reward, terminated, truncated, _ = env.last()
        seen.append([crc(obs["observation"]), reward])
        env.step(None if terminated or truncated else obs["action_mask"].argmax())
    return zlib.crc32(str(seen).encode())


def _one_seat(env):
    return [crc(*env.step(env.unwrapped.action_masks().argmax(-1))[:3]) for _ in range(4)]


def _parallel(env):
    actor = f"player_{env.table.seat}"
    return crc(env.step({actor: env.game.actions.index(env.table.legal_actions()[0])})[0][actor]["observation"])


PLAY_ON = {
    "game": lambda game: [repr(game), str(tg.Table(game, 1))],
    "table": lambda table: [str(table), advance(table, 999).scores, [hand.actions for hand in table.past_hands]],
    "view": lambda view: [view.key, crc(view.observe()), str(view.sample(3))],
    "batch": _batch,
    "new_batch": lambda batch: crc(*batch.reset()),
    "match": lambda match: [match.scores, str(match.table(0, 3)), crc(*tg.to_arrays([match]))],
    "agent": _agent,
    "aec": _pettingzoo,
    "parallel": _parallel,
    "one_seat": _one_seat,
    "value": repr,
}


def play_on(key, stored):
    return PLAY_ON[key.split()[0]](stored)


def _objects(folder):
    for name, options in GAMES.items():
        game = tg.Game(name, **options)
        table, batch = advance(tg.Table(game, 1), 45), tg.Batch(game, 5, 2, threads=2, skip_forced=True)
        step = batch.reset()
        while not step.done.any():
            step = batch.step(step.mask.argmax(1), keep_final=True)
        tg.write_records(folder / "games.jsonl", table)
        yield from {
            f"game {name}": game,
            f"table {name}": table,
            f"view {name}": advance(tg.Table(game, 2), 9).view(1),
            f"batch {name}": (batch, step),
            f"new_batch {name}": tg.Batch(game, 3),
            f"match {name}": next(tg.read_records(folder / "games.jsonl")),
        }.items()
        for spec in ("random", "heuristic", "search:worlds=4"):
            bot = tg.agent(spec, game, seed=3)
            _agent(bot)
            yield f"agent {name} {spec}", bot
    for spec in (f"{folder}/run:temperature=1", f"expert:worlds=2,network={folder}/run"):
        bot = tg.agent(spec, "euchre", seed=3)
        bot.name = spec.replace(f"{folder}/", "")
        yield f"agent euchre {bot.name}", bot
    for form in ("aec", "parallel"):
        yield form, (env := pettingzoo.make(form, "trickgym/euchre-v0", target=2))
        env.reset(seed=1)
    single = gymnasium.make("trickgym/Sheepshead-v0", opponents="search:worlds=2")
    vector = gymnasium.make_vec("trickgym/Scrunch-v0", 3, opponents=["random", "heuristic", "random"], seat=1)
    for key, env in (("one_seat single", single), ("one_seat vector", vector)):
        env.reset(seed=1)
        _one_seat(env)
        yield key, env
    view = (table := tg.Table("euchre")).view(table.seat)
    values = tg.agent("search:worlds=4", "euchre").values(view)
    yield "value", [tg.evaluate("euchre", "random", deals=9), values, tg.IllegalAction("no"), tg.NeverBids("no")]


def write(target):
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "trickgym", "train", "euchre", *RUN.split(), "--out", f"{scratch}/run"]
        subprocess.run(command, check=True)
        with tarfile.open(target / "run.tar.xz", "w:xz") as archive:
            for name in ("policy.safetensors", "resume.safetensors", "settings.toml"):
                archive.add(f"{scratch}/run/{name}", name)
        stored = pickle.dumps(dict(list(_objects(Path(scratch)))))
        expected = {key: play_on(key, value) for key, value in pickle.loads(stored).items()}
        expected["agent run"] = _agent(tg.agent(f"{scratch}/run", "euchre"))
    (target / "objects.pickle.xz").write_bytes(lzma.compress(stored))
    (target / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
