"""`trickgym advise`."""

import re
from typing import Annotated, Any

import typer

from trickgym.agents import specs
from trickgym.agents.search.agent import Search, is_too_close
from trickgym.cli.common import GameName, Json, Rules, as_json, assignments, game_of, say
from trickgym.envs.support.columns import columns
from trickgym.envs.support.errors import InputError, show, whole_number
from trickgym.envs.tables.game import Game, engine_of
from trickgym.envs.tables.position import KITTY_WORDS, Knowledge
from trickgym.envs.tables.view import View

_KITTY_FLAGS = [f"--{word}" for word in KITTY_WORDS]


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _scores(game: Game, text: str) -> list[int]:
    """A dash after a digit joins two scores, and any other is a minus."""
    sides = engine_of(game).sides
    parts = _words(re.sub(r"(?<=\d)[-:]", " ", text))
    if len(parts) != sides or not all(re.fullmatch(r"[-+]?[0-9]{1,9}", part) for part in parts):
        raise InputError(f"--score takes {sides} whole numbers, yours first and then clockwise, not {show(text)}")
    return list(map(int, parts)) * (game.num_seats // sides)


def _facts(given: list[str] | None) -> dict[str, Any]:
    facts = assignments("--fact", given)
    for name in facts.keys() & {"game", *Knowledge._fields}:
        raise InputError(f"--fact is for a game's own fields, and {name} has an option of its own")
    return facts


def _shown(given: list[str] | None) -> dict[int, list[str]]:
    hands = {}
    for text in given or ():
        seat, _, cards = text.partition("=")
        if not (re.fullmatch("[0-9]", seat) and cards) or int(seat) in hands:
            raise InputError(f"--shown takes each seat once, with its cards, as 2=AS,KS; not {show(text)}")
        hands[int(seat)] = _words(cards)
    return hands


def command(
    game: GameName,
    hand: Annotated[str, typer.Option(help="The cards that you were dealt, such as JH,9H,TH,AS,TD.")],
    upcard: Annotated[str | None, typer.Option(help="The card turned up, if the game has one.")] = None,
    position: Annotated[int, typer.Option(help="1 is left of the dealer, and the last is the dealer.")] = 1,
    score: Annotated[
        str | None, typer.Option(help="Yours first, such as 6-9. Without it the hand stands alone.")
    ] = None,
    after: Annotated[
        str, typer.Option(help="Every move so far, with ?? for a card that another put away or passed.")
    ] = "",
    kitty: Annotated[str | None, typer.Option(*_KITTY_FLAGS, help="The face-down cards that you took up.")] = None,
    received: Annotated[str, typer.Option(help="The cards that were passed to you.")] = "",
    stock: Annotated[str, typer.Option(help="From the top to the last that you saw, with ?? for the others.")] = "",
    shown: Annotated[
        list[str] | None, typer.Option(help="The cards dealt to a seat that has shown them, as SEAT=CARDS: 2=AS,KS.")
    ] = None,
    hands_played: Annotated[int, typer.Option(help="Before this one, in the match that --score gives.")] = 0,
    fact: Annotated[
        list[str] | None, typer.Option(help="A field that the moves do not settle, as NAME=VALUE: bags=[3,5,3,5].")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(help="expert or search, with any settings. By default, the better with 4000 worlds.")
    ] = None,
    rule: Rules = None,
    seed: Annotated[int, typer.Option(help="Decides the sampled deals.")] = 0,
    json: Json = False,
) -> None:
    """Value each move in a position. You are seat 0, and the seats are numbered to your left."""
    played = game_of(game, rule).replace(episode="hand" if score is None else "match")
    dealer = -whole_number("--position", position, 1, played.num_seats) % played.num_seats
    scores = None if score is None else _scores(played, score)
    known = _words(hand), upcard, _words(after), scores, _words(kitty or ""), hands_played
    view = View.of(
        played, 0, dealer, *known, received=_words(received), stock=_words(stock), shown=_shown(shown), **_facts(fact)
    )
    agent = agent or f"{'expert' if 'expert' in specs.names_for(played) else 'search'}:worlds=4000"
    adviser = specs.agent(agent, played, seed)
    if not isinstance(adviser, Search):
        raise InputError(f"advice needs expert, or search with a compiled rollout player, and not {show(agent)}")
    analysis = adviser.analyse(view)
    values = dict(sorted(analysis.estimates().items(), key=lambda item: -item[1].value))
    best, *others = values
    close = [action for action in others if is_too_close(analysis.gain(best, action))]
    if json:
        print(as_json({"best": best, "values": {name: v._asdict() for name, v in values.items()}, "too_close": close}))
        return
    rows = [[action, f"{value:+z.2f}", f"± {error:.2f}"] for action, (value, error) in values.items()]
    say(columns([["move", "value", "standard error"], *rows]))
    say(f"Too close to call: {', '.join([best, *close])}." if close else f"Best: {best}.")
