"""The quicker route to `rollouts`: whole hands, played inside one kernel on the processor."""

import math
from typing import NamedTuple

import numpy as np

from trickgym.agents.games import generics
from trickgym.agents.games.encoding import FEATURE_WORDS
from trickgym.agents.games.endgame import are_equals
from trickgym.agents.games.match import model_size
from trickgym.agents.networks import coarse
from trickgym.agents.networks.inference import best_of, drawn_from, encode_for, softmax
from trickgym.agents.networks.policy import Policy
from trickgym.envs.batches.device import Device
from trickgym.envs.batches.roster import Roster
from trickgym.envs.core import counters, rules
from trickgym.envs.core.chance import any_of, fraction, word
from trickgym.envs.core.players import (
    CHOOSER,
    OUTSIDE,
    SETTINGS,
    UNIFORM,
    Player,
    choose,
    noise_now,
    play_on,
    player_at,
)
from trickgym.envs.core.state import MOST_CHOICES, OVER, PLAYING, Actions, State
from trickgym.envs.jit.bits import count, first, nth
from trickgym.envs.jit.compile import Entry, kernel
from trickgym.envs.jit.memory import address_of, array_at, assign, copy_of, is_raised, stack
from trickgym.envs.jit.record import Array, Real, Record, Small, Word, packed
from trickgym.envs.tables.game import engine_of
from trickgym.train.collectors.opponents import (
    ALWAYS_TRIED,
    TAIL,
    Opponents,
    Trials,
    coach_calls,
    deal_from,
    left_open,
    lineup_for,
    pass_action_of,
    start_for,
)

_SHARDS = 16  # each has its own deals, so the samples do not depend on the number of threads
# The most hands to play before every decision is kept.
_HANDS_FOR_A_SAMPLE = 8
_SPARE_HANDS = 64


class Plan(Record):
    """How to play the hands."""

    network: Word  # the address of the learner, packed by `coarse`; with none, its moves are random
    coach: Word  # the heuristic, as a player
    coach_settings: Word
    coached: Real  # the share of hands that the coach bids; those calls are not recorded
    passed: Real  # the share that begin with a run of passes
    pass_action: Small
    guided: Real  # the share of the learner's moves that are its finisher's
    nudge: Real  # is added to the outcome of the finisher's choice
    self_play: Small  # whether the network is the finisher, and mostly actions near its favourite are tried
    warmth: Real  # the temperature of its calls
    curious: Real  # the share of decisions at which all are tried
    hurried: Real  # the share of hands in which none are tried before a third of the tricks are over
    keeps_ties: Small  # whether to keep a decision whose tried actions all end alike
    match: Word  # the address of a model of the match
    stop: Word  # the address of a word that Ctrl-C raises


class Decision(NamedTuple):
    """Each is a bit of the legal actions."""

    chosen: int
    favourite: int  # what the finisher would do
    tried: Actions


@kernel
def _write_chances(t: State, actions: Actions, network: int, temperature: float, chances: Array) -> None:
    features = stack(np.int64, FEATURE_WORDS)
    options = stack(np.int64, MOST_CHOICES)
    encode_for(t, actions, network, features, options)
    coarse.scores_of(network, features, options, count(actions), chances)
    softmax(chances, count(actions), temperature)


@kernel
def _decide(t: State, actions: Actions, plan: Plan, finisher: Array) -> Decision:
    """In self-play, the further an action is behind the favourite, the less often it is tried."""
    noise = noise_now(t)
    chances = stack(np.float32, MOST_CHOICES)
    is_guided = fraction(word(noise, counters.GUIDED)) < plan.guided
    chosen = any_of(word(noise, counters.STRAY), actions)
    if plan.network and not is_guided:
        _write_chances(t, actions, plan.network, 1.0 if t.phase == PLAYING else plan.warmth, chances)
        chosen = nth(actions, drawn_from(chances, count(actions), noise))
    if not plan.self_play:
        favourite = choose(t, actions, noise, finisher[CHOOSER], finisher[SETTINGS])
        return Decision(favourite if is_guided else chosen, favourite, actions)
    best = best_of(chances, count(actions))
    least = chances[best] * math.exp(TAIL * math.log(1 - fraction(word(noise, counters.TRIED))) - ALWAYS_TRIED)
    tries_all = fraction(word(noise, counters.CURIOUS)) < plan.curious
    tried = 0
    for choice in range(count(actions)):
        tried |= (tries_all or chances[choice] >= least) << nth(actions, choice)
    return Decision(chosen, nth(actions, best), tried)


@kernel
def _try_actions(t: State, decision: Decision, outcomes: Array, plan: Plan, finishers: Array, forecast: State) -> bool:
    """Play out actions in the true deal, and return whether that is worth learning from.

    The rollout of the action taken is also that of the next decision's favourite, so `forecast` carries its ending
    over. It holds one only while its phase is OVER.
    """
    chosen, favourite, tried = decision
    at = rules.first_action(t)
    tricks_left = t.hand_size - t.tricks if plan.self_play and (t.phase == PLAYING or t.to_bury) else 0
    model = array_at(plan.match, np.float32, model_size(t))
    outcomes[:] = np.nan
    if forecast.phase == OVER:
        outcomes[at + favourite] = generics.smoothed_utility(forecast, t.seat, model, tricks_left)
    if chosen != favourite:
        forecast.phase = PLAYING
    if 3 * t.tricks < t.hand_size - 1 and fraction(word(t.luck, counters.HURRIED)) < plan.hurried:
        return False
    differ = False
    for choice in range(count(tried)):
        differ |= not are_equals(t, nth(tried, choice), favourite)
    if count(tried) < 2 or not (differ or plan.keeps_ties):
        return False
    lowest = math.inf
    highest = -math.inf
    for choice in range(count(tried)):
        action = nth(tried, choice)
        if math.isnan(outcomes[at + action]):
            world = copy_of(t)
            rules.apply(world, action)
            play_on(world, finishers)
            outcomes[at + action] = generics.smoothed_utility(world, t.seat, model, tricks_left)
            if action == chosen:
                assign(forecast, world)
        lowest = min(lowest, outcomes[at + action])
        highest = max(highest, outcomes[at + action])
    outcomes[at + favourite] += plan.nudge
    return lowest < highest or plan.keeps_ties != 0


@Entry
def _fill(
    positions: Array,
    outcomes: Array,
    plans: Array,
    starts: Array,
    seated: Array,
    finishers: Array,
    seed: int,
    shard: int,
) -> None:
    plan = copy_of(plans[0])
    key = word(seed, shard)
    filled = hand = 0
    while filled < len(positions) and not is_raised(plan.stop):
        if hand > _HANDS_FOR_A_SAMPLE * filled + _SPARE_HANDS:  # a network that is always sure would never finish
            plan.keeps_ties = plan.curious = 1
            plan.hurried = 0
        start = starts[start_for(key, hand, len(starts))]
        t = copy_of(start)
        deal_from(t, start, key, hand)
        table = lineup_for(t, len(seated))
        forecast = copy_of(t)
        while t.phase != OVER:
            actions = left_open(t, plan.passed, plan.pass_action)
            seat = t.seat
            chooser, settings = player_at(t, seated[table])
            if chooser == OUTSIDE and coach_calls(t, plan.coached):
                chooser = plan.coach
                settings = plan.coach_settings
            elif chooser == OUTSIDE and filled == len(positions):
                chooser = finishers[table, seat, CHOOSER]
                settings = finishers[table, seat, SETTINGS]
            if count(actions) == 1:
                action = first(actions)
            elif chooser != OUTSIDE:
                action = choose(t, actions, noise_now(t), chooser, settings)
            else:
                decision = _decide(t, actions, plan, finishers[table, seat])
                action = decision.chosen
                if _try_actions(t, decision, outcomes[filled], plan, finishers[table], forecast):
                    assign(positions[filled], t)
                    filled += 1
            rules.apply(t, action)
        hand += 1


def gather(
    opponents: Opponents, policy: Policy | None, trials: Trials, size: int, random: np.random.Generator
) -> tuple[Array, Array]:
    """`size` records, and each action's outcome: nan where none was played. Guided trials need no policy."""
    game = opponents.game
    settings = opponents.settings
    roster = Roster(Device(game))
    runner = roster.runner
    positions = np.empty(size, engine_of(game).blank.dtype)
    outcomes = np.empty((size, len(game.actions)), np.float32)
    network = policy.as_coarse_player(runner) if policy else Player(UNIFORM)
    coach = opponents.heuristic.as_player(runner)
    finisher = network if trials.self_play else opponents.finisher.as_player(runner)
    players = {"network": network.settings, "coach": coach.chooser, "coach_settings": coach.settings}
    calls = {"coached": settings.coached * trials.self_play, "passed": settings.passed}
    words = {"pass_action": pass_action_of(game), "match": address_of(opponents.match), "stop": runner.stop_address()}
    plans = packed(Plan, players | calls | words | trials._asdict())
    starts = opponents.starts(random)
    seated = opponents.lineups(roster, random, trials.self_play)
    seed = int(random.integers(2**63))
    finishers = np.where(seated[..., CHOOSER, None] == OUTSIDE, finisher.addresses, seated)
    shards = list(zip(np.array_split(positions, _SHARDS), np.array_split(outcomes, _SHARDS), strict=True))
    fill = _fill[engine_of(game).state]

    def work(start: int, stop: int) -> None:
        for shard in range(start, stop):
            fill(*shards[shard], plans, starts, seated, finishers, seed, shard)

    runner.run(work, _SHARDS, settings.threads)
    return positions, outcomes
