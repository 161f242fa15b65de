"""What a release stores, and how it plays on from there. Only the public interface is used.

To add a release's fixtures, run `python -m tests.released FOLDER` with that release installed. Pickles name the
classes and functions here, so this module keeps its name.
"""

import json
import lzma
import pickle
import subprocess
import sys
import tarfile
import tempfile
import zipfile
import zlib
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import torch

import trickgym as tg

GAMES = {
    "euchre": {"stick_the_dealer": True, "target": 5},
    "sheepshead": {"hands": 3, "go_alone": True, "reward": "points"},
    "scrunch": {"players": 5, "schedule": (3, 7)},
}
RUN = "--steps 64 --threads 1 --set width=64 --set depth=1 --set critic_width=4 --set round_size=64 --set batch_size=64"
RUN += " --set teacher=0 --set critic=0.4 --set pool_tables=0.3"

MODULE_RUN = {"steps": 128, "round_size": 64, "batch_size": 64}


class Net(torch.nn.Module):
    def __init__(self, game):
        super().__init__()
        self.body = torch.nn.Linear(game.observation_size, 4)
        self.heads = torch.nn.Linear(4, len(game.actions) + 1)

    def forward(self, obs):
        outputs = self.heads(self.body(obs).relu())
        return outputs[:, 1:], outputs[:, 0]


def compiled_net(game):
    return torch.compile(Net(game), backend="eager")


def highest(obs, mask):
    return (mask * np.arange(1, mask.shape[1] + 1)).argmax(1)


class Many:
    def act_many(self, views):
        return highest(views.obs, views.mask)


class One:
    def act(self, view):
        return view.legal_actions()[-1]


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


def _steps(batch):
    """For a batch of any kind."""
    step, sums = batch.current(), []
    for _ in range(40):
        step = batch.step(np.asarray(step.mask).argmax(1))
        sums.append(crc(*map(np.asarray, step)))
    return [str(batch.device), str(step.obs.dtype), zlib.crc32(str(sums).encode())]


def _sb3(env):
    steps = [env.step(env.action_masks().argmax(1)) for _ in range(12)]
    return [str(steps[0][0].dtype), [crc(*step[:3]) for step in steps]]


def _spiel_state(state):
    while not state.is_terminal():
        state.apply_action(state.legal_actions()[0])
    return [state.history(), state.returns()]


PLAY_ON = {
    "steps": _steps,
    "views": lambda views: [crc(views.obs, views.mask, views.history()), views[1].key],
    "arrays": lambda arrays: [type(arrays).__name__, crc(*(array for array in arrays if array is not None))],
    "ladder": lambda ladder: [repr(ladder), [crc(result.per_deal) for result in ladder.results.values()]],
    "sb3": _sb3,
    "spiel_game": str,
    "spiel_state": _spiel_state,
    "game": lambda game: [repr(game), str(tg.Table(game, 1))],
    "table": lambda table: [str(table), advance(table, 999).scores, [hand.actions for hand in table.past_hands]],
    "view": lambda view: [view.key, crc(view.observe()), view.sample(3).view(view.seat) == view],
    "batch": _batch,
    "new_batch": lambda batch: crc(*batch.reset()),
    "match": lambda match: [match.scores, str(match.table(0, 3)), crc(*tg.to_arrays([match]))],
    "guessed_match": lambda match: [match.scores, match.view(0, 0, 3).key, crc(*tg.to_arrays([match]))],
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


def _later_objects(folder):
    """What 0.2.0 added."""
    wide = tg.Game("sheepshead", partner="called_ace", crack=True, hands=2)
    batches = {
        "seated": tg.Batch(wide, 3, 1, seats=[None, "random", highest, None, "heuristic"]),
        "packed": tg.Batch("euchre", 3, 1, packed=True, restart=False),
        "tensors": tg.Batch("scrunch", 3, 1, device="cpu"),
    }
    for name, batch in batches.items():
        batch.step(np.asarray(batch.reset().mask).argmax(1), wait=False)
        yield f"steps {name}", batch
    table = advance(tg.Table(wide, 4), 9)
    yield "table wide", table
    yield "steps worlds", table.view(table.seat).worlds(3, 1)
    yield "views", batches["seated"].views()
    yield "arrays chunk", next(iter(tg.dataset("euchre", hands=1, history=True)))
    yield "arrays decisions", tg.to_arrays(tg.read_records(folder / "games.jsonl"))
    yield "guessed_match", next(tg.read_records(Path(__file__).parent / "fixtures" / "small.egn"))
    yield "ladder", tg.ladder("euchre", ["random", "heuristic"], 9)
    yield "value hands", advance(tg.Table("euchre"), 30).past_hands
    torch.manual_seed(0)
    game = tg.Game("euchre")
    specs = {"module": Net(game), "function": highest, "many": Many(), "one": One()}
    specs |= {"bulk": tg.agent("search", game, 3, rollout=highest, worlds=2)}
    for name, spec in specs.items():
        yield f"agent {name}", tg.agent(spec, game)
    floats = pettingzoo.make("aec", "trickgym/euchre-v0", target=2, dtype="float32")
    floats.reset(seed=1)
    yield "aec floats", floats
    env = tg.sb3_vec_env("euchre", 2, "random", 5, episode="hand")
    env.reset()
    yield "sb3", env
    from sb3_contrib import MaskablePPO

    model = MaskablePPO("MlpPolicy", env, seed=0, policy_kwargs={"net_arch": [2]})
    yield "agent model", tg.agent(model, game)
    small = tg.openspiel(tg.Game("scrunch", players=2, ranks=3, schedule=(2,)))
    state = small.new_initial_state()
    for _ in range(7):
        state.apply_action(state.legal_actions()[-1])
    yield "spiel_game", small
    yield "spiel_state", state


def play_saved_table(client, key):
    """The page's scene, and the scene some moves on."""
    scene = first = client.get(f"/api/tables/{key}").json()
    while not scene["done"] and scene["version"] < first["version"] + 12:
        asked = {"version": scene["version"], "action": [*scene["legal"], ""][0]}
        scene = client.post(f"/api/tables/{key}/{'move' if scene['legal'] else 'advance'}", json=asked).json()
    facts = ("version", "hand", "pause", "canUndo", "hints", "legal", "trick", "sheet")
    return [
        [*(shown[fact] for fact in facts), [[seat["hand"], seat["score"], seat["tricks"]] for seat in shown["seats"]]]
        for shown in (first, scene)
    ]


def serving(folder):
    from fastapi.testclient import TestClient

    from trickgym.web.app import create_app

    offered = {name: name for name in ("random", "heuristic", "policy")}
    return TestClient(create_app(offered, tg.Game("euchre"), "policy", 7, folder), "http://127.0.0.1")


def _saved_tables(folder):
    """Writes one for each game, with a hint, a peek and moves to take back."""
    client = serving(folder)
    for name, options in GAMES.items():
        seats = tg.Game(name, **options).num_seats
        wanted = {"game": name, "options": options, "agents": [None, "heuristic", *["policy"] * (seats - 2)]}
        scene = client.post("/api/tables", json=wanted).json()
        while scene["version"] < 35 or len(scene["legal"]) < 2:
            asked = {"version": scene["version"], "action": [*scene["legal"], ""][0]}
            scene = client.post(f"/api/tables/{scene['id']}/{'move' if scene['legal'] else 'advance'}", json=asked)
            scene = scene.json()
        for verb in ("hint", "peek"):
            client.post(f"/api/tables/{scene['id']}/{verb}", json={"version": scene["version"], "seat": 1})


def _train(scratch):
    command = [sys.executable, "-m", "trickgym", "train", "euchre"]
    subprocess.run([*command, *RUN.split(), "--out", scratch / "run"], check=True)
    sb3 = "--algo sb3 --steps 512 --threads 1 --set width=64 --set depth=1"
    subprocess.run([*command, *sb3.split(), "--out", scratch / "whole"], check=True)
    (scratch / "sb3").mkdir()
    with zipfile.ZipFile(scratch / "whole/model.zip") as whole, zipfile.ZipFile(scratch / "sb3/model.zip", "w") as part:
        for name in set(whole.namelist()) - {"policy.optimizer.pth"}:  # which is large, and plays no part
            part.writestr(name, whole.read(name))
    tg.learn("euchre", scratch / "module", network=Net, **MODULE_RUN)
    tg.learn("euchre", scratch / "compiled", network=compiled_net, **MODULE_RUN)


def archive(folder, path):
    with tarfile.open(path, "w:xz") as tar:
        for file in sorted(folder.iterdir()):
            if file.suffix in (".safetensors", ".toml", ".zip", ".json"):
                tar.add(file, file.name)


def write(target):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        _train(scratch)
        _saved_tables(scratch / "tables")
        for folder in ("run", "sb3", "module", "compiled", "tables"):
            archive(scratch / folder, target / f"{folder}.tar.xz")
        stored = pickle.dumps(dict([*_objects(scratch), *_later_objects(scratch)]))
        expected = {key: play_on(key, value) for key, value in pickle.loads(stored).items()}
        for folder in ("run", "sb3"):
            expected[f"folder {folder}"] = _agent(tg.agent(scratch / folder, "euchre"))
        expected["folder module"] = _agent(tg.learn("euchre", scratch / "module", network=Net, resume=True))
        for path in (scratch / "tables").iterdir():
            key = path.stem.removeprefix("table-")
            expected[f"saved {key}"] = play_saved_table(serving(scratch / "tables"), key)
    (target / "objects.pickle.xz").write_bytes(lzma.compress(stored))
    (target / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    from tests import released  # pickles must name this module, and not __main__

    released.write(Path(sys.argv[1]))
