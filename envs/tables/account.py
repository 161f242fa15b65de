"""How hands were scored, in words. A hand is played again as Python, which keeps the names of a score's parts."""

import functools
import random
import re
from collections.abc import Iterable, Sequence

from trickgym.envs.jit.record import Array, fields
from trickgym.envs.kit import flow
from trickgym.envs.kit.explaining import in_brief
from trickgym.envs.kit.naming import parts_of
from trickgym.envs.kit.trial import Trial
from trickgym.envs.kit.wording import Wording
from trickgym.envs.tables import text
from trickgym.envs.tables.deals import read_deal
from trickgym.envs.tables.game import Game, engine_of

GUESSES_AT_A_FACT = 32
_HANDS_TO_CHOOSE_FROM = 16
_EXAMPLES = 2


def account(game: Game, ended: Array, names: Sequence[str]) -> list[str]:
    """Of a whole record whose hand is over."""
    trial, t = Trial(engine_of(game).definition, ended), fields(ended)
    if t.hands_played > t.number:
        trial.t.scores = (t.scores - t.points).tolist()
        trial.t.hands_played = int(t.number)
    trial.lay_out(read_deal(game, ended))
    flow.begin(trial.rules)
    for move in text.moves_of(game, t):
        trial.play(move.action)
    trial.add_points()
    return trial.definition.words(trial.rules).account(names)


def agreed_account(game: Game, guesses: Iterable[Array], names: Sequence[str]) -> list[str]:
    """Of a hand with unknown cards: the sentences that hold for every one of these guesses at it."""
    first, *others = (account(game, guess, names) for guess in guesses)
    return [line for line in first if all(line in other for other in others)]


def _random_hand(game: Game, chance: random.Random) -> Trial:
    trial = Trial(engine_of(game).definition, engine_of(game).blank)
    trial.begin(trial.random_deal(chance))
    while not trial.is_over:
        trial.play(chance.choice(trial.legal_actions()))
    trial.add_points()
    return trial


def _kinds_of_part(trial: Trial) -> set[str]:
    parts = (part for points in trial.t.points for part in parts_of(points).items())
    return {re.sub(r"\d+|s\b", "", name) for name, points in parts if points}


@functools.lru_cache(32)
def _examples(game: Game) -> tuple[str, ...]:
    """The random hands that show most of the parts of a score. A game that writes its own account has none."""
    words, chance = engine_of(game).definition.words, random.Random(0)
    if words.account is not Wording.account:
        return ()
    hands = [_random_hand(game, chance) for _ in range(_HANDS_TO_CHOOSE_FROM)]
    names = [f"Seat {seat}" for seat in range(game.num_seats)]
    examples, shown = [], set[str]()
    for _ in range(_EXAMPLES):
        hands.remove(hand := max(hands, key=lambda hand: (len(_kinds_of_part(hand) - shown), any(hand.t.points))))
        shown |= _kinds_of_part(hand)
        facts = ", ".join(map(text.label, words(hand.rules).facts()))
        examples.append(
            " ".join([f"An example of scoring{facts and f', with {facts}'}:", *words(hand.rules).account(names)])
        )
    return tuple(examples)


def rules_in_words(game: Game) -> list[str]:
    """Paragraphs."""
    return [*in_brief(game.rules, game.options), *_examples(game)]
