"""Duplicate evaluation: every deal is replayed with the agent in every seat."""

import contextlib
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields

import numpy as np

from trickgym.agents import specs, text
from trickgym.agents.base import Agent
from trickgym.agents.evaluation.arena import chunks, play_episodes
from trickgym.agents.evaluation.behaviour import Behaviour, Tally
from trickgym.agents.evaluation.intervals import UNSEEN_WIN, half_width, unseen_margin
from trickgym.agents.heuristic import Heuristic
from trickgym.agents.specs import AgentSpec
from trickgym.envs.batches.lineup import Lineup
from trickgym.envs.batches.roster import BySide, Seated
from trickgym.envs.core.chance import EVALUATION, seed_word
from trickgym.envs.core.state import RUNNING
from trickgym.envs.jit.record import Array
from trickgym.envs.jit.threads import check_threads
from trickgym.envs.records import lines
from trickgym.envs.records.reading import FileName
from trickgym.envs.records.writing import appending_new, line_of
from trickgym.envs.support.errors import InputError, file_path, show, whole_number
from trickgym.envs.support.stored import Stored
from trickgym.envs.tables.game import Game, GameSpec, as_game, engine_of
from trickgym.envs.tables.table import table_of

DEFAULT_DEALS = 10_000
MOST_DEALS = 10**8
_LARGEST_CHUNK = 4096  # tables that stay in the processor's cache


class NeverBids(UserWarning):
    """An agent never bid of its own accord, or always chose one call. It can beat `random` and still be useless."""


@dataclass(frozen=True)
class Result(Stored, kind="result", version=1, keeps={"per_deal": "_per_deal"}):
    """How an agent fared. An interval is the half-width at 95%, over deals or matches; nan for only one."""

    mean: float  # margin for each hand
    ci95: float
    deals: int  # with `matches`, the hands in one seating of them, on average
    behaviour: Behaviour
    opponent_behaviour: Behaviour
    matches: int | None = None
    win_rate: float | None = None  # a win shared by several sides counts as that share
    win_rate_ci95: float | None = None
    # Of all the players at the table that read text: replies, those that chose no legal move, and moves made for them.
    calls: int = field(default=0, repr=False)
    unusable: int = field(default=0, repr=False)
    fallbacks: int = field(default=0, repr=False)
    never_bids: bool = field(default=False, repr=False)  # of the agent
    _per_deal = None  # it is no field, so that `dataclasses.asdict` stays fit for JSON

    @property
    def per_deal(self) -> Array:
        """The margin a hand in each deal, or match. Results with one seed share their deals, and can be paired."""
        if self._per_deal is None:
            raise AttributeError("this result does not hold its deals")
        return np.array(self._per_deal)

    def __repr__(self) -> str:
        """A field that casts doubt on the score is shown when it applies."""
        names = [part.name for part in fields(self) if part.repr]
        names += [name for name in ("fallbacks", "never_bids") if getattr(self, name)]
        return f"Result({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def __str__(self) -> str:
        margin = f"{self.mean:+.3f} ± {self.ci95:.3f} a hand"
        wins = (
            self.win_rate is not None
            and f"wins {self.win_rate:.1%} ± {self.win_rate_ci95:.1%} of {self.matches:,} matches"
        )
        score = f"{wins}, {margin} (95% intervals)" if wins else f"{margin} over {self.deals:,} deals (95% interval)"
        if self.never_bids:
            score += "; it never bids"
        if not self.calls:
            return score
        at_random = made_at_random(self.fallbacks, text_moves(self))
        return f"{score}; {self.unusable:,} of {self.calls:,} replies were unusable, and {at_random}"


def text_moves(result: Result) -> int:
    """How many moves the players who read text were asked for."""
    return result.calls - result.unusable + result.fallbacks


def made_at_random(fallbacks: int, moves: int) -> str:
    return f"{fallbacks:,} of {moves:,} moves were made at random"


def rotation(
    game: Game, agent: Agent | None, opponent: Agent, partner: Agent | None
) -> list[tuple[list[Seated | BySide | None], list[int]]]:
    """Each way of seating the agent, and its seats in that."""
    definition = engine_of(game).definition
    if partner is not None and not definition.has_sides:
        raise InputError(f"{game.name} has no partners, so it takes no partner")
    seats = range(game.num_seats)
    sides = engine_of(game).sides
    seatings: list[tuple[list[Seated | BySide | None], list[int]]] = []
    for turn in range(sides) if partner is None else seats:
        side = [seat for seat in seats if seat % sides == turn % sides]
        own = side if partner is None else [turn]
        other = opponent if partner is None or definition.teams else BySide(turn, partner, opponent)
        seatings.append(([agent if seat in own else partner if seat in side else other for seat in seats], own))
    return seatings


def evaluation_tables(game: Game, count: int, key: int, first: int = 0) -> Array:
    """Records before their first deal. No batch, environment or data set is dealt the same cards."""
    tables = engine_of(game).new_tables(count, key, first)
    engine_of(game).set_apart(tables, key, EVALUATION, first)
    return tables


def _play(
    lineup: Lineup, tables: Array, threads: int, tally: Tally, out: Callable[[Iterable[bytes]], None] | None
) -> Array:
    """`play_episodes`, writing each finished episode to `out` if there is one, even when an agent fails."""
    if out is None:
        return play_episodes(lineup, tables, threads, tally)
    past: list[list[Array]] = [[] for _ in tables]

    def keep(rows: Array) -> None:
        for row in rows:
            past[row].append(tables[row : row + 1].copy())

    try:
        return play_episodes(lineup, tables, threads, tally, keep)
    finally:
        finished = [hands for hands in past if hands and hands[-1]["status"][0] != RUNNING]
        episodes = ((table_of(lineup.game, hands[-1], hands), lineup.names(hands[-1])) for hands in finished)
        out(line_of(lines.of_table(*episode)) for episode in episodes)


def evaluate(
    game: GameSpec,
    agent: AgentSpec,
    opponent: AgentSpec = "heuristic",
    deals: int | None = None,
    seed: int | None = 0,
    *,
    matches: int | None = None,
    partner: AgentSpec | None = None,
    threads: int = 1,
    progress: Callable[[int], None] | None = None,
    record: FileName | None = None,
) -> Result:
    """Score `agent` against copies of `opponent`, over single `deals` or whole `matches`.

    Where there are teams the agent plays as each or, with a `partner`, in each seat opposite that partner. Where
    the cards decide the sides, `partner` takes over the seats on the agent's side at the first lead.
    `progress` is called with the number of deals or matches finished. `record` names a file to add the games to.
    """
    if deals is not None and matches is not None:
        raise InputError("give deals or matches, not both")
    if matches is None:
        total = whole_number("deals", DEFAULT_DEALS if deals is None else deals, 1, MOST_DEALS)
    else:
        total = whole_number("matches", matches, 1, MOST_DEALS)
    game = as_game(game).replace(episode="hand" if matches is None else "match")
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function of the number finished, not {show(progress)}")
    path = None if record is None or (isinstance(record, str) and not record) else file_path("record", record)
    threads = check_threads(threads)
    key = seed_word(seed)
    seats = game.num_seats
    sides = engine_of(game).sides
    meets_itself = partner is None and (agent is opponent or (isinstance(agent, str) and agent == opponent))
    agent = specs.agent(agent, game)
    opponent = specs.agent(opponent, game)
    if sides == 1 and not isinstance(opponent, Heuristic):
        raise InputError(f"the seats of {game.name} are one team, so it takes no opponent; give a partner instead")
    partner = None if partner is None else specs.agent(partner, game)
    seatings = [(Lineup(game, agents), own) for agents, own in rotation(game, agent, opponent, partner)]
    readers = text.readers_among(agent, opponent, partner)
    before = text.counts_of(readers)
    others = max(sides - 1, 1)

    # Margins are summed in whole `others`ths of a point, so that equal play cancels to exactly zero.
    margins, hands, wins = np.zeros((3, total))
    tally = Tally(game)
    ours, theirs = np.zeros((2, *tally.counts.shape[1:]), np.int64)
    adaptive = path is None and all(lineup.compiled for lineup, _ in seatings)  # a file's order must repeat
    with contextlib.nullcontext() if path is None else appending_new(path) as out:
        for chunk in chunks(total, adaptive, threads, _LARGEST_CHUNK):
            rows = slice(chunk.start, chunk.stop)
            for turn, (lineup, own) in enumerate(seatings):
                tables = evaluation_tables(game, len(chunk), key, chunk.start)
                tables["luck"] ^= turn
                tally.counts[:] = 0
                margin = _play(lineup, tables, threads, tally, out)
                margins[rows] += np.rint(margin[:, own[0]] * others)
                hands[rows] += tables["hands_played"]
                ours += tally.counts[own].sum(axis=0)
                theirs += tally.counts[np.arange(seats) % sides != own[0] % sides].sum(axis=0)
                if matches is not None:
                    scores = tables["scores"][:, :sides]
                    leaders = scores == scores.max(axis=1, keepdims=True)
                    wins[rows] += leaders[:, own[0] % sides] / leaders.sum(axis=1) / len(seatings)
            if progress:
                progress(chunk.stop)

    margins /= others
    mean = float(margins.sum() / hands.sum())
    unseen = unseen_margin(game, hands.mean() / len(seatings))
    is_exact = sides > 1 and meets_itself and not margins.any()  # by symmetry, no deal gives another mean
    for player, counts in ((agent, ours), (opponent, theirs)):
        if evidence := tally.never_bids(counts):
            warnings.warn(f"{player.name} never bids: {evidence}", NeverBids, stacklevel=2)
    result = Result(
        mean=mean,
        ci95=half_width((margins - mean * hands) / hands.mean(), 0 if is_exact else unseen),
        deals=round(hands.sum() / len(seatings)),
        behaviour=tally.behaviour(ours),
        opponent_behaviour=tally.behaviour(theirs),
        matches=None if matches is None else total,
        win_rate=None if matches is None or sides == 1 else float(wins.mean()),
        win_rate_ci95=None if matches is None or sides == 1 else half_width(wins, 0 if is_exact else UNSEEN_WIN),
        never_bids=tally.never_bids(ours) is not None,
        **{name: count - before[name] for name, count in text.counts_of(readers).items()},
    )
    vars(result)["_per_deal"] = margins / hands
    return result
