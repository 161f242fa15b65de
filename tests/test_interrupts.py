"""Ctrl-C ends calls that would otherwise take hours. A call that ignored it would fail by hanging."""

import signal
import subprocess
import sys
import time

import pytest

from trickgym.agents.networks import checkpoint

pytestmark = pytest.mark.slow

PROGRAM = """
import os, signal, threading
import gymnasium, numpy as np, trickgym as tg

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
game, nested = tg.Game("euchre", episode="hand"), "search:worlds=1000000,rollout=search:worlds=1000000"
view, bot = (table := tg.Table(game)).view(table.seat), tg.agent(nested, game)
env, twin = (gymnasium.make_vec("trickgym/Euchre-v0", 64, opponents="search:worlds=2") for _ in range(2))
actions, _ = env.reset(seed=0)[1]["action_mask"].argmax(1), twin.reset(seed=0)
env.set_opponents(nested)
calls = {
    "act": lambda spec: tg.agent(spec, game).act(view),
    "values": lambda spec: tg.agent(spec, game).values(view),
    "simulate": lambda spec: tg.simulate(game, spec, 2, threads=2),
    "evaluate": lambda spec: tg.evaluate(game, spec, matches=1),
    "network": lambda spec: tg.simulate(game, "policy", 10**8 if spec == nested else 1),
    "step": lambda spec: spec == nested and env.step(actions),
}
for name, call in calls.items():
    call("search:worlds=2")
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        call(nested)
    except KeyboardInterrupt:
        print(name)
env.set_opponents("search:worlds=2")
print(np.array_equal(env.step(actions)[0], twin.step(actions)[0]))
"""


def test_searches_and_long_simulations_stop_and_leave_no_table_half_played():
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True, timeout=200)
    assert printed.split() == ["act", "values", "simulate", "evaluate", "network", "step", "True"]


def test_training_stops_within_a_round_and_keeps_the_last_whole_one(tmp_path):
    words = "-m trickgym train euchre --against search:worlds=1000000 --set teacher=0 --set width=64 --out"
    with subprocess.Popen([sys.executable, *words.split(), tmp_path], stderr=subprocess.PIPE, text=True) as process:
        try:
            while process.poll() is None and not list(tmp_path.glob("events.*")):
                time.sleep(0.1)
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=200)[1] and process.returncode == 130
        finally:
            process.kill()
    assert checkpoint.load(tmp_path / "resume.safetensors").notes["counters"]["rounds"] == 0
