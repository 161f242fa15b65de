"""The quicker route to `rollouts` for our own network: whole hands, played inside one kernel on the processor."""

import functools
import math
import types
from collections.abc import Mapping
from typing import Annotated

import numpy as np

from trickgym.agents.games import generics, profile_of
from trickgym.agents.games.encoding import FEATURE_WORDS
from trickgym.agents.networks import coarse
from trickgym.agents.networks.inference import best_of, drawn_from, encode_for, scores_of, softmax
from trickgym.agents.networks.policy import Policy
from trickgym.envs.batches.views import views_of
from trickgym.envs.core import hints, rules
from trickgym.envs.core.chance import fraction, word
from trickgym.envs.core.layout import clear
from trickgym.envs.core.players import CHOOSER, OUTSIDE, SETTINGS, choose, noise_now, play_on
from trickgym.envs.core.state import MOST_CHOICES, OVER, PLAYING, Actions, State
from trickgym.envs.jit.bits import count, first, has, nth
from trickgym.envs.jit.compile import Entry, kernel
from trickgym.envs.jit.memory import assign, copy_of, is_raised, stack
from trickgym.envs.jit.record import Array, Real, Record, Small, Word, packed
from trickgym.envs.jit.threads import Runner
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
    lineups,
    pass_action_of,
    start_for,
)
from trickgym.train.settings import Settings

_SHARDS = 16  # each has its own deals, so the samples do not depend on the number of threads
# The most hands to play before every decision is kept.
_HANDS_FOR_A_SAMPLE = 8
_SPARE_HANDS = 64
# Counters that no move uses.
_GUIDED = -2
_CURIOUS = -3
_TRIED = -4
_HURRIED = -7


class Sample(Record, choices=MOST_CHOICES):
    """One decision."""

    options: Annotated[Array, np.int64, "choices"]  # 0 beyond the legal actions
    probabilities: Annotated[Array, np.float32, "choices"]  # the network's, when it played
    rollouts: Annotated[Array, np.float32, "choices"]  # each action's outcome; nan where none was played
    chosen: Small


@functools.cache
def _sample_with(choices: int) -> np.dtype[np.void]:
    sized: type[Sample] = types.new_class("Sample", (Sample,), {"choices": choices})
    return sized.dtype


class Plan(Record):
    """How to play the hands."""

    network: Word  # its address
    coach: Word  # the heuristic, as a player
    coach_settings: Word
    coached: Real  # the share of hands that the coach bids; those calls are not recorded
    passed: Real  # the share that begin with a run of passes
    pass_action: Small
    guided: Real  # the share of the learner's moves that the coach makes
    near_favourite: Small  # whether it is mostly the actions near the favourite that are tried
    smooth: Small  # whether outcomes are `generics.smoothed_utility`
    coarse: Small  # whether the network is packed by `coarse`
    curious: Real  # the share of decisions at which all are tried
    hurried: Real  # the share of hands in which none are tried before a third of the tricks are over
    reuses_rollouts: Small  # whether one may serve the next decision, since the network's favourites finish it
    skip_ties: Small  # whether to leave out a decision whose tried actions all end alike
    stop: Word  # the address of a word that Ctrl-C raises


@kernel
def _are_equals(t: State, a: int, b: int) -> bool:
    """Whether two actions are the same, or are cards between which no rule or other card can choose."""
    if t.phase != PLAYING or rules.suit_of(t, a) != rules.suit_of(t, b):
        return a == b
    between = (rules.stronger(t, a) ^ rules.stronger(t, b)) & (~(t.gone | t.hands[t.seat]) | t.trick)
    return between == 0 and hints.card_points(t, 1 << a) == hints.card_points(t, 1 << b)


@kernel
def _worth_trying(t: State, sample: Sample, choices: int, plan: Plan) -> int:
    """A mask of choices. The further one is behind the favourite, the less often it is among them."""
    noise = noise_now(t)
    tried = 0
    behind = ALWAYS_TRIED - TAIL * math.log(1 - fraction(word(noise, _TRIED)))
    least = sample.probabilities[best_of(sample.probabilities, choices)] * math.exp(-behind)
    tries_all = not plan.near_favourite or fraction(word(noise, _CURIOUS)) < plan.curious
    for choice in range(choices):
        tried |= (tries_all or sample.probabilities[choice] >= least) << choice
    return tried


@kernel
def _try_actions(t: State, actions: Actions, sample: Sample, plan: Plan, finishers: Array, forecast: State) -> bool:
    """Play out actions in the true deal, and return whether that is worth learning from.

    The rollout of the action taken is also that of the next decision's favourite, so `forecast` carries its ending
    over. It holds one only while its phase is OVER.
    """
    if 3 * t.tricks < t.hand_size - 1 and fraction(word(t.luck, _HURRIED)) < plan.hurried:
        return False
    favourite = best_of(sample.probabilities, count(actions))
    tried = _worth_trying(t, sample, count(actions), plan)
    tricks_left = t.hand_size - t.tricks if plan.smooth and (t.phase == PLAYING or t.to_bury) else 0
    foreseen = forecast.phase == OVER
    differ = 0
    sample.rollouts[:] = np.nan
    if foreseen:
        sample.rollouts[favourite] = generics.smoothed_utility(forecast, t.seat, tricks_left)
    if sample.chosen != favourite:
        forecast.phase = PLAYING
    for choice in range(count(actions)):
        differ |= has(tried, choice) and not _are_equals(t, nth(actions, choice), nth(actions, favourite))
    if count(tried) < 2 or (plan.skip_ties and not differ):
        return False
    lowest = math.inf
    highest = -math.inf
    for choice in range(count(actions)):
        if not has(tried, choice):
            continue
        if not (foreseen and choice == favourite):
            world = copy_of(t)
            rules.apply(world, nth(actions, choice))
            play_on(world, finishers)
            sample.rollouts[choice] = generics.smoothed_utility(world, t.seat, tricks_left)
            if plan.reuses_rollouts and choice == sample.chosen:
                assign(forecast, world)
        lowest = min(lowest, sample.rollouts[choice])
        highest = max(highest, sample.rollouts[choice])
    return lowest < highest or not plan.skip_ties


@kernel
def _decide(t: State, actions: Actions, sample: Sample, plan: Plan) -> int:
    features = stack(np.int64, FEATURE_WORDS)
    clear(sample.options)
    encode_for(t, actions, plan.network, features, sample.options)
    if plan.coarse:
        coarse.scores_of(plan.network, features, sample.options, count(actions), sample.probabilities)
    else:
        scores_of(plan.network, features, sample.options, count(actions), sample.probabilities)
    softmax(sample.probabilities, count(actions), 1.0)
    noise = noise_now(t)
    action = nth(actions, drawn_from(sample.probabilities, count(actions), noise))
    if fraction(word(noise, _GUIDED)) < plan.guided:
        action = choose(t, actions, noise, plan.coach, plan.coach_settings)
    sample.chosen = count(actions & ((1 << action) - 1))
    return action


@Entry
def _fill(
    samples: Array,
    positions: Array,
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
    while filled < len(samples) and not is_raised(plan.stop):
        if hand > _HANDS_FOR_A_SAMPLE * filled + _SPARE_HANDS:  # a network that is always sure would never finish
            plan.near_favourite = plan.skip_ties = plan.hurried = 0
        start = starts[start_for(key, hand, len(starts))]
        t = copy_of(start)
        deal_from(t, start, key, hand)
        table = lineup_for(t, len(seated))
        forecast = copy_of(t)
        while t.phase != OVER:
            actions = left_open(t, plan.passed, plan.pass_action)
            seat = t.seat
            chooser = seated[table, seat, CHOOSER]
            settings = seated[table, seat, SETTINGS]
            if chooser == OUTSIDE and coach_calls(t, plan.coached):
                chooser = plan.coach
                settings = plan.coach_settings
            elif chooser == OUTSIDE and filled == len(samples):
                chooser = finishers[table, seat, CHOOSER]
                settings = finishers[table, seat, SETTINGS]
            if count(actions) == 1:
                action = first(actions)
            elif chooser != OUTSIDE:
                action = choose(t, actions, noise_now(t), chooser, settings)
            else:
                action = _decide(t, actions, samples[filled], plan)
                if _try_actions(t, actions, samples[filled], plan, finishers[table], forecast):
                    assign(positions[filled], t)
                    filled += 1
            rules.apply(t, action)
        hand += 1


def plan_for(trials: Trials, settings: Settings) -> dict[str, float]:
    """Fields of `Plan`."""
    if not trials.self_play:
        return {"guided": trials.guided}
    thrift = dict.fromkeys(("near_favourite", "reuses_rollouts", "coarse", "smooth", "skip_ties"), True)
    return {"coached": settings.coached, "curious": trials.curious, "hurried": trials.hurried} | thrift


def gather(
    opponents: Opponents, policy: Policy, trials: Trials, size: int, random: np.random.Generator
) -> tuple[Array, Array]:
    """`size` records, and each action's outcome: nan where none was played."""
    plan = plan_for(trials, opponents.settings)
    samples, positions = play_hands(opponents, policy, plan, trials.self_play, size, random)
    mask = views_of(opponents.game, positions).mask
    outcomes = np.full(mask.shape, np.nan, np.float32)
    outcomes[mask] = samples["rollouts"][samples["options"] != 0]
    return positions, outcomes


def play_hands(
    opponents: Opponents,
    policy: Policy,
    plan: Mapping[str, float],
    self_play: bool,
    size: int,
    random: np.random.Generator,
) -> tuple[Array, Array]:
    """`size` samples, and their tables. Unless this is `self_play`, `Opponents.finisher` plays the rollouts."""
    runner = Runner()
    samples = np.zeros(size, _sample_with(profile_of(opponents.game).most_choices))
    positions = np.empty(size, engine_of(opponents.game).blank.dtype)
    network = policy.as_coarse_player(runner) if plan.get("coarse") else policy.as_player(runner)
    coach = opponents.heuristic.as_player(runner)
    finisher = network if self_play else opponents.finisher.as_player(runner)
    players = {"network": network.settings, "coach": coach.chooser, "coach_settings": coach.settings}
    passing = {"passed": opponents.settings.passed, "pass_action": pass_action_of(opponents.game)}
    plans = packed(Plan, {**players, **passing, **plan, "stop": runner.stop_address()})
    seatings = opponents.seatings(lambda agent: agent.as_player(runner), self_play)
    starts = opponents.starts(random)
    seated = lineups(opponents.game, seatings, random)
    seed = int(random.integers(2**63))
    finishers = np.where(seated[..., CHOOSER, None] == OUTSIDE, finisher.addresses, seated)
    shards = list(zip(np.array_split(samples, _SHARDS), np.array_split(positions, _SHARDS), strict=True))
    fill = _fill[engine_of(opponents.game).state]

    def work(start: int, stop: int) -> None:
        for shard in range(start, stop):
            fill(*shards[shard], plans, starts, seated, finishers, seed, shard)

    runner.run(work, _SHARDS, opponents.settings.threads)
    return samples, positions
