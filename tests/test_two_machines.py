"""Two machines, as network namespaces joined by a veth pair. Nothing else can reach them, or be reached."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest

from tests.helpers import ROOT
from trickgym.agents.networks import checkpoint

pytestmark = [pytest.mark.slow, pytest.mark.exhaustive]
ADDRESSES = ("10.213.0.1", "10.213.0.2")


def ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


@pytest.fixture
def machines(tmp_path):
    """Gives `start(machine, *command)`. Each machine has a folder of its own, and whatever runs there is stopped."""
    names = [f"trickgym-{os.getpid()}-{number}" for number in range(2)]

    def start(machine, *command):
        (folder := tmp_path / str(machine)).mkdir(exist_ok=True)
        variables = os.environ | {"GLOO_SOCKET_IFNAME": "wire", "OMP_NUM_THREADS": "1"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            ["ip", "netns", "exec", names[machine], "timeout", "600", *command], cwd=folder, env=variables, **pipes
        )

    def stop_all(name):
        for pid in subprocess.check_output(["ip", "netns", "pids", name]).split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)

    with contextlib.ExitStack() as stack:
        try:
            for name in names:
                ip("netns", "add", name)
                stack.callback(ip, "netns", "delete", name)
                stack.callback(stop_all, name)
            ip("link", "add", "wire", "netns", names[0], "type", "veth", "peer", "name", "wire", "netns", names[1])
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("network namespaces cannot be made here: that needs root, and iproute2's ip")
        for name, address in zip(names, ADDRESSES, strict=True):
            ip("-n", name, "address", "add", f"{address}/30", "dev", "wire")
            for link in ("lo", "wire"):
                ip("-n", name, "link", "set", link, "up")
        yield start


# The command line, noting each rank's process and its last weights.
RANK = """
import os, sys, torch
from pathlib import Path
from trickgym import cli
from trickgym.train import run
Path("pid").write_text(str(os.getpid()))
learn = run._learn
def learn_and_keep(learner, *arguments):
    learn(learner, *arguments)
    torch.cat([weight.detach().ravel() for weight in learner.model.modules.parameters()]).numpy().tofile("weights")
run._learn = learn_and_keep
cli.main()
"""


def test_two_nodes_train_alike_and_resume_after_one_is_killed(machines, tmp_path):
    (script := tmp_path / "rank.py").write_text(RANK)
    state = tmp_path / "0" / "run" / "resume.safetensors"

    def launch(port, words):
        torchrun = f"-m torch.distributed.run --nnodes 2 --master-addr {ADDRESSES[0]} --master-port {port} --node-rank"
        train = f"train euchre --out run --json {words}".split()
        return [machines(node, sys.executable, *torchrun.split(), str(node), script, *train) for node in range(2)]

    def steps_saved():
        return checkpoint.load(state).notes["counters"]["steps"] if state.exists() else 0

    first, second = launch(29500, "--steps 900000000 --threads 1 --set width=64 --set save_seconds=0")
    while steps_saved() < 100_000:
        assert first.poll() is second.poll() is None, first.communicate()
        time.sleep(0.5)
    os.kill(int((tmp_path / "1" / "pid").read_text()), signal.SIGKILL)
    complaint = first.communicate(timeout=60)[1]
    assert (
        first.returncode and "error: another process of this run has stopped" in complaint and "--resume" in complaint
    )
    second.communicate(timeout=60)

    saved = steps_saved()
    first, second = launch(29501, f"--resume --steps {saved + 1}")
    printed, complaint = first.communicate()
    assert (first.returncode, second.wait()) == (0, 0), complaint
    assert json.loads(printed)["steps"] == steps_saved() == saved + 2 * 16384
    assert (tmp_path / "0" / "weights").read_bytes() == (tmp_path / "1" / "weights").read_bytes()
    assert not (tmp_path / "1" / "run").exists()


PHONE = """
import sys
from playwright.sync_api import sync_playwright
from tests.web.table import deal, finish
link, chromium = sys.argv[1:]
with sync_playwright() as playwright:
    flags = ["--no-proxy-server", "--disable-background-networking"]
    browser = playwright.chromium.launch(executable_path=chromium, args=flags)
    page = browser.new_page(viewport={"width": 390, "height": 844})
    page.set_default_timeout(120_000)
    bare = link.partition("?")[0]
    print([page.goto(bare + path).status for path in ("", "main.js", "api/menu", "?secret=guess")])
    page.goto(link + "&pace=0")
    deal(page, "euchre", episode="hand")
    finish(page)
    print(page.inner_text("#account"))
"""


def test_a_phone_plays_a_hand_through_the_printed_link_and_gets_nothing_without_it(machines):
    play = "-m trickgym play --host 0.0.0.0 --no-browser --opponents random --seed 3 --saves saves"
    link = re.search(r"http://\S+", machines(0, sys.executable, *play.split()).stdout.readline())[0]
    assert link.startswith(f"http://{ADDRESSES[0]}:")
    root = f"PYTHONPATH={ROOT}"
    printed, complaint = machines(
        1, "env", root, sys.executable, "-c", PHONE, link, shutil.which("chromium")
    ).communicate()
    assert printed.startswith("[403, 403, 403, 403]") and "The makers needed 3 tricks" in printed, complaint
