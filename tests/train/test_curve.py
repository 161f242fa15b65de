import pytest
from matplotlib.figure import Figure

import trickgym as tg
from trickgym.agents.networks import checkpoint
from trickgym.train.folder import Point, draw_curve

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::trickgym.NeverBids")]


def drawn(curve):
    """By each panel's label, the values of each labelled line; and the first panel's legend."""
    draw_curve(figure := Figure(), "title", curve)
    panels = {
        axes.get_ylabel(): {line.get_label(): list(line.get_ydata()) for line in axes.lines} for axes in figure.axes
    }
    return panels, [text.get_text() for text in figure.axes[0].get_legend().texts]


def test_the_curve_shows_each_call_how_it_turns_out_and_when_the_player_never_bids():
    results = [tg.evaluate("spades", agent, "random", 50) for agent in (lambda obs, mask: mask.argmax(1), "random")]
    curve = [Point.of(seconds, 1, "stage", result) for seconds, result in enumerate(results)]
    panels, legend = drawn(curve)
    assert panels["share of its calls"]["nil"] == [1, results[1].behaviour["nil/share"]]
    assert panels["points after the call"]["nil"] == [result.behaviour["nil/points"] for result in results]
    assert panels["rates"]["thrown_in_rate"] == [0, 0] and len(panels["share of its calls"]) == 10
    assert panels["margin a hand, 95% interval"]["never bids"] == [results[0].mean] and "never bids" in legend
    figures = curve[0].figures()
    assert figures["calls/nil/share"] == figures["score/never_bids"] == 1 and "score/bid_rate" not in figures


def test_the_points_of_an_older_run_keep_their_bid_rate():
    assert drawn([Point(1.0, 10, "stage", 0.1, 0.1, 0.25)])[0]["rates"] == {"bid_rate": [0.25]}


mumbling = tg.text_agent(lambda prompt: "hmm", "euchre", retries=0)


def test_the_curve_and_progress_lines_count_a_text_judges_random_moves(trickgym, tmp_path):
    before = mumbling.fallbacks
    printed = trickgym(
        "train euchre --steps 512 --threads 1 --set round_size=512 --set batch_size=256 --set judge_deals=2 "
        f"--set judge=python:{__name__}.mumbling --out",
        tmp_path,
    )
    curve = [Point(*point) for point in checkpoint.load(tmp_path / "resume.safetensors").notes["curve"]]
    assert sum(point.fallbacks for point in curve) == mumbling.fallbacks - before > 0
    count = f"{curve[-1].fallbacks} of {curve[-1].fallbacks} moves were made at random"
    assert count in printed.err and all("moves were made at random" in label for label in drawn(curve)[1])
