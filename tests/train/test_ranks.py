"""`tg.learn` in a caller's script of several processes."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

SCRIPT = """
import os, sys, torch
import trickgym as tg
from torch import distributed, nn

rank = int(os.environ["RANK"])

class Branching(nn.Module):
    def __init__(self, game):
        super().__init__()
        self.narrow = nn.Linear(game.observation_size, len(game.actions))
        self.wide = nn.Sequential(nn.Linear(game.observation_size, 64), nn.Linear(64, len(game.actions)))
        self.unused = nn.Linear(64, 64)

    def forward(self, obs):
        return self.wide(obs) if rank else self.narrow(obs)

def all_of(module):
    return nn.utils.parameters_to_vector(module.parameters()).detach().clone()

torch.manual_seed(0)
net = Branching(tg.Game("euchre"))
before = [all_of(part) for part in net.children()]
if sys.argv[1] == "joined":
    distributed.init_process_group("gloo", sys.argv[2], rank=rank, world_size=2)
settings = {"steps": 1024, "round_size": 256, "batch_size": 128, "optimizer": "muon", "judge_deals": 2}
agent = tg.learn("euchre", network=lambda game: net, **settings)
assert (agent is None) == bool(rank) and distributed.is_initialized() == (sys.argv[1] == "joined")
assert [torch.equal(all_of(part), old) for part, old in zip(net.children(), before)] == [False, False, True]
if sys.argv[1] == "joined":
    distributed.barrier()
    distributed.destroy_process_group()
print(all_of(net).tolist())
"""


@pytest.mark.parametrize("group", ["joined", pytest.param("left to learn", marks=pytest.mark.exhaustive)])
def test_ranks_that_take_different_branches_learn_the_same_weights(group, tmp_path):
    shared = {"WORLD_SIZE": "2", "GLOO_SOCKET_IFNAME": "lo", "TRICKGYM_RENDEZVOUS": (tmp_path / "ours").as_uri()}
    arguments = [sys.executable, "-c", SCRIPT, group, (tmp_path / "theirs").as_uri()]
    ranks = [
        subprocess.Popen(arguments, env=os.environ | shared | {"RANK": rank}, stdout=subprocess.PIPE) for rank in "01"
    ]
    try:
        first, second = (rank.communicate(timeout=300)[0] for rank in ranks)
    finally:
        for rank in ranks:
            rank.kill()
    assert [rank.returncode for rank in ranks] == [0, 0]
    assert first.splitlines()[-1] == second.splitlines()[-1]
