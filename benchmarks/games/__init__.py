"""The one place in `benchmarks` that names the games."""

from trickgym.benchmarks.games import euchre, hearts, scrunch, sheepshead, spades
from trickgym.benchmarks.games.subject import Subject

SUBJECTS: dict[str, Subject] = {
    game.SUBJECT.name: game.SUBJECT for game in (euchre, sheepshead, scrunch, hearts, spades)
}
PEERS = {name: subject.peer for name, subject in SUBJECTS.items() if subject.peer}
small_game = scrunch.small_game
