"""`trickgym replay`, `review` and `convert`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from trickgym.agents.evaluation import pages, webpage
from trickgym.agents.evaluation.review import Review
from trickgym.cli.common import Json, as_json, check_folder, game_named, progress_bar, say
from trickgym.envs.records import lines
from trickgym.envs.records.match import Match
from trickgym.envs.records.reading import read_records
from trickgym.envs.records.story import story
from trickgym.envs.records.writing import write_records
from trickgym.envs.support.errors import InputError, whole_number
from trickgym.envs.support.files import write_whole

File = Annotated[Path, typer.Argument(help="Our records, or Euchre Game Notation.")]
OwnGame = Annotated[
    str | None,
    typer.Option("--game", metavar="python:MODULE.CLASS", help="Import this game first.", callback=game_named),
]
Which = Annotated[int, typer.Option("--match", help="Which match of the file, from 1.")]


def _matches(file: Path) -> Iterator[Match]:
    found = False
    for match in read_records(file):
        found = True
        yield match
    if not found:
        raise InputError(f"{file} holds no match")


def _check_target(target: Path, source: Path) -> None:
    check_folder(target)
    if target.is_file() and source.exists() and target.samefile(source):
        raise InputError(f"{target} is the file being read, and would be overwritten; name another")


def _one(file: Path, which: int) -> tuple[Match, int]:
    """A match, and how many the file holds. All of them are checked."""
    chosen = None
    count = 0
    for count, match in enumerate(_matches(file), 1):
        chosen = match if count == which else chosen
    if chosen is None:
        raise InputError(f"--match must be from 1 to {count}, the number of matches in {file}")
    return chosen, count


def replay(
    file: File,
    which: Which = 1,
    seat: Annotated[int | None, typer.Option(help="Show only this seat's cards.")] = None,
    game: OwnGame = None,
    json: Json = False,
) -> None:
    """Print a recorded game, trick by trick."""
    match, count = _one(file, which)
    if seat is not None:
        whole_number("--seat", seat, 0, match.game.num_seats - 1)
    if json:
        summary = {"game": match.game.name, "hands": len(match.hands), "scores": match.scores, "done": match.done}
        record = {"record": lines.of_match(match)} if seat is None else {}
        print(as_json(summary | {"players": match.players, "match": which, "matches": count} | record))
    else:
        say("\n".join(story(match, seat)))
        if count > 1:
            say(f"That was match {which} of {count}; --match picks another.")


def review(
    file: File,
    which: Which = 1,
    agent: Annotated[str | None, typer.Option(help="Whose choices to compare with; expert by default.")] = None,
    seat: Annotated[int | None, typer.Option(help="Judge only this seat's moves.")] = None,
    html: Annotated[Path | None, typer.Option(help="Write one self-contained page.")] = None,
    seed: Annotated[int, typer.Option(help="Decides the sampled deals.")] = 0,
    game: OwnGame = None,
    json: Json = False,
) -> None:
    """Show what each move of a recorded game cost."""
    if html:
        _check_target(html, file)
    match, _ = _one(file, which)
    if seat is not None:
        whole_number("--seat", seat, 0, match.game.num_seats - 1)
    reviewing = Review(match, agent, seed, seat)
    with progress_bar("reviewing", sum(len(hand.actions) for hand in match.hands)) as show_progress:
        for done in reviewing.run():
            show_progress(done)
    report = reviewing.report()
    if html:
        write_whole(html, webpage.as_html(report, seat).encode())
    if json:
        print(as_json(report))
    else:
        say(f"Wrote {html}" if html else pages.as_text(report))


def convert(
    source: File,
    target: Annotated[Path, typer.Argument(help="Euchre Game Notation if it ends in .egn; otherwise our records.")],
    which: Annotated[int | None, typer.Option("--match", help="Only this match, from 1.")] = None,
    game: OwnGame = None,
) -> None:
    """Rewrite games in the other format."""
    _check_target(target, source)
    write_records(target, _matches(source) if which is None else _one(source, which)[0])
