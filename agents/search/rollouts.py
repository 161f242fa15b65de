"""Search's kernel: play out every action over the same sampled deals, and weigh each deal by how well it fits."""

import math
from typing import Annotated

import numpy as np

from trickgym.agents.games import generics
from trickgym.agents.games.encoding import MOST_EVENTS
from trickgym.agents.games.match import model_size
from trickgym.agents.networks import coarse, inference
from trickgym.agents.search import outcomes
from trickgym.agents.search.outcomes import OUTCOMES, Outcomes
from trickgym.agents.search.weighing import SIEVE, OpponentModel, set_up, weigh
from trickgym.envs.core import counters, hints, rules
from trickgym.envs.core.chance import word
from trickgym.envs.core.hiding import hide
from trickgym.envs.core.players import choose, play_out
from trickgym.envs.core.sampling import SAMPLER, prepare, redeal
from trickgym.envs.core.state import MOST_CHOICES, NOBODY, PLAYING, Actions, State
from trickgym.envs.core.tricks import wants_a_call, winner_of
from trickgym.envs.jit.bits import count, first, has, last, nth
from trickgym.envs.jit.compile import Callback, kernel
from trickgym.envs.jit.memory import array_at, call, copy_of, is_raised, record_at, stack
from trickgym.envs.jit.record import Array, Real, Record, Word

TALLIES = ("tricks", "card points", "margin")
_MEASURES = MOST_EVENTS + len(TALLIES)


class SearchSettings(OpponentModel):
    worlds: Word
    draws: Word  # the most deals to draw and weigh, for each one played out
    effort: Word  # the most decisions to ask of the rollout player, for each of `worlds`; 0 for no limit
    most_actions: Word  # with a network, only its best few cards are tried
    caution: Real  # standard errors by which an action must beat the rollout player's own
    negligible: Real  # an action is given up once it is unlikely to gain this much; with 0, none ever is
    spread: Real  # of the game's margin
    match: Word  # the address of a model of the match
    senseless: Word  # and of `inference.senseless`
    report: Word  # the address of a `Report` to fill, or 0
    stop: Word  # the address of a word that Ctrl-C raises


class Report(Record):
    values: Annotated[Array, np.float64, MOST_CHOICES]
    covariance: Annotated[Array, np.float64, MOST_CHOICES, MOST_CHOICES]  # of those means
    means: Annotated[Array, np.float64, MOST_CHOICES, _MEASURES]  # of each tally, and then each event; from zero
    products: Annotated[Array, np.float64, MOST_CHOICES, _MEASURES]  # the same, of each times the value


_SETTINGS = SearchSettings.dtype
_REPORT = Report.dtype
# In logits below the network's choice.
_HOPELESS = 5.0
_MOST_BEHIND = 25.0
# In deals played out.
_FIRST_LOOK = 32
_LOOK_EVERY = 8
_UNFORCED = 0.7  # roughly the share of a rollout's moves that are decisions
# In standard errors.
_UNLIKELY = 2.0
_LEAST_HOPE = 0.5


@kernel
def _shortlist(view: State, actions: Actions, noise: int, k: SearchSettings, behind: Array) -> int:
    """Write how far each action is behind the rollout player's own. Returns those worth trying, as a mask."""
    choices = count(actions)
    senseless = call(k.senseless, view, actions, actions, 0)
    tried = (1 << choices) - 1 & ~(0 if k.report else senseless)
    if not k.network:
        behind[:] = 1
        behind[count(actions & ((1 << choose(view, actions, noise, k.chooser, k.settings)) - 1))] = 0
        return tried
    coarse.score_actions(view, actions, k.network, behind)
    inference.strike_out(behind, senseless)
    top = behind[inference.best_of(behind, choices)]
    for a in range(choices):
        behind[a] = min(top - behind[a], _MOST_BEHIND)
    # Too much rests on a call to take the network's word for it.
    for a in range(0 if k.report or wants_a_call(view, actions) else choices):
        rank = 0
        for b in range(choices):
            rank += behind[b] < behind[a]
        tried &= ~((rank >= k.most_actions or behind[a] > _HOPELESS) << a)
    return tried


@kernel
def _leader(results: Outcomes, tried: int, behind: Array, caution: float) -> int:
    """The best mean, unless it is too close to that of the rollout player's favourite to tell them apart."""
    usual = first(tried)
    for a in range(last(tried) + 1):
        if has(tried, a) and behind[a] < behind[usual]:
            usual = a
    best = usual
    best_gain = 1e-9
    for a in range(last(tried) + 1):
        if has(tried, a):
            handicap = caution * math.sqrt(outcomes.gap_variance(results, a, usual) * (behind[a] - behind[usual]))
            gain = outcomes.mean(results, a) - outcomes.mean(results, usual) - handicap
            if gain > best_gain:
                best = a
                best_gain = gain
    return best


@kernel
def _contenders(results: Outcomes, tried: int, behind: Array, k: SearchSettings) -> int:
    """The leader, and those of `tried` that may yet beat it."""
    leader = _leader(results, tried, behind, k.caution)
    unseen = (k.spread * outcomes.share_of_one(results) / 2) ** 2  # a rare deal that tells two actions apart
    for a in range(last(tried) + 1):
        if has(tried, a) and a != leader:
            errors = max(_UNLIKELY - k.caution * math.sqrt(max(behind[a] - behind[leader], 0)), _LEAST_HOPE)
            hope = errors * math.sqrt(outcomes.gap_variance(results, a, leader) + unseen)
            if outcomes.mean(results, a) + hope < outcomes.mean(results, leader) + k.negligible * k.spread:
                tried ^= 1 << a
    return tried


@kernel
def _measure(view: State, ending: State, weight: float, utility: float, report: Report, a: int) -> None:
    seat = view.seat
    events = generics.events(ending, seat, winner_of(ending, view.tricks) if view.phase == PLAYING else NOBODY)
    measures = stack(np.float64, _MEASURES)
    measures[0] = ending.won[seat]
    measures[1] = hints.points_taken(ending, seat)
    measures[2] = rules.margin(ending, seat)
    for event in range(MOST_EVENTS):
        measures[_MEASURES - MOST_EVENTS + event] = has(events, event)
    for at in range(_MEASURES):
        report.means[a, at] += weight * measures[at]
        report.products[a, at] += weight * measures[at] * utility


@Callback
def search(t: State, actions: Actions, noise: int, address: int) -> int:
    k = record_at(address, _SETTINGS)
    seat = t.seat
    choices = count(actions)
    if is_raised(k.stop):
        return first(actions)
    view = copy_of(t)
    behind = stack(np.float32, MOST_CHOICES)
    hide(view, seat)
    tried = _shortlist(view, actions, noise, k, behind)
    if count(tried) == 1 and not k.report:
        return nth(actions, first(tried))

    sampler = stack(SAMPLER, 1)[0]
    sieve = stack(SIEVE, 1)[0]
    results = stack(OUTCOMES, 1)[0]
    utilities = stack(np.float64, MOST_CHOICES)
    prepare(sampler, view, seat)
    outcomes.reset(results, choices)
    utilities[:] = 0
    set_up(sieve, view.moves, k.draws, k.network != 0)
    played = moves_played = 0
    for draw in range(k.worlds * k.draws):
        if is_raised(k.stop):
            return first(actions)
        if k.effort and played and sieve.moves_weighed + moves_played * _UNFORCED > k.effort * k.worlds:
            break
        key = word(noise, draw)
        world = copy_of(view)
        redeal(sampler, world, seat, key)
        weight = weigh(sampler, world, view, k, sieve, key)
        if weight == 0:
            continue
        for a in range(choices):
            if has(tried, a):
                ending = copy_of(world)
                rules.apply(ending, nth(actions, a))
                play_out(ending, word(key, counters.ROLLOUT), k.chooser, k.settings)
                utilities[a] = generics.utility(ending, seat, array_at(k.match, np.float32, model_size(t)))
                if k.report:
                    _measure(view, ending, weight, utilities[a], record_at(k.report, _REPORT), a)
                moves_played += 0 if k.report else ending.moves - view.moves
        outcomes.add(results, weight, utilities, choices)
        played += 1
        if k.negligible and not k.report and played >= _FIRST_LOOK and played % _LOOK_EVERY == 0:
            tried = _contenders(results, tried, behind, k)
            if count(tried) == 1:
                break
        if played == k.worlds:
            break

    if k.report:
        report = record_at(k.report, _REPORT)
        for a in range(choices):
            report.values[a] = outcomes.mean(results, a)
            for at in range(_MEASURES):
                report.means[a, at] /= results.weights[0]
                report.products[a, at] /= results.weights[0]
            for b in range(choices):
                report.covariance[a, b] = outcomes.covariance(results, a, b)
    return nth(actions, _leader(results, tried, behind, k.caution))
