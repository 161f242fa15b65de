"""The one place in `benchmarks` that names the games."""

from trickgym.benchmarks.games import euchre, scrunch, sheepshead

SUBJECTS = {subject.game.name: subject for subject in (euchre.SUBJECT, sheepshead.SUBJECT, scrunch.SUBJECT)}
PEERS = {name: subject.peer for name, subject in SUBJECTS.items() if subject.peer}
small_game = scrunch.small_game
