"""The picture of the headline speeds."""

from collections.abc import Mapping
from pathlib import Path

from trickgym.benchmarks.games import PEERS
from trickgym.envs.support.errors import require

_COLOURS = {"pettingzoo": "#6fb98a", "peer_hands": "#888888", "peer_steps": "#888888", "shimmy": "#bbbbbb"}


def draw_chart(games: Mapping[str, Mapping[str, float]], path: Path) -> None:
    figure = require("matplotlib.figure", "train").Figure(figsize=(11, 3.6), layout="constrained")
    panels = {
        "random hands a second": {"random": "trickgym", "peer_hands": "OpenSpiel"},
        "observed decisions a second": {
            "batch_4096": "Batch of 4,096",
            "pettingzoo": "PettingZoo",
            "peer_steps": "OpenSpiel",
            "shimmy": "through Shimmy",
        },
    }
    for axes, (title, bars) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for place, (key, label) in enumerate(bars.items()):
            rows = [(row + place * 0.8 / len(bars), f[key]) for row, f in enumerate(games.values()) if key in f]
            if rows:
                colour = _COLOURS.get(key, "#1b6b3a")
                drawn = axes.barh(*zip(*rows, strict=True), 0.75 / len(bars), align="edge", label=label, color=colour)
                axes.bar_label(drawn, fmt="{:,.0f}", padding=3, fontsize=8)
        names = [name if name in PEERS else f"{name}\n(no peer)" for name in games]
        axes.set_yticks([row + 0.4 for row in range(len(games))], names)
        axes.set(title=f"{title}, one thread", xscale="log", xlim=(3e2, 2e8), ylim=(len(games) - 0.1, -0.6))
        if axes.containers:
            axes.legend(ncols=4, columnspacing=0.8, fontsize=8, loc="upper center", frameon=False)
    figure.savefig(path, dpi=110)
