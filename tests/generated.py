"""The parts of the docs that come from the code. `make docs` rewrites them, and a test keeps them current."""

import trickgym as tg
from tests.helpers import ALL_NAMES, ROOT
from trickgym.envs.tables.game import engine_of
from trickgym.train.settings import Settings

MARKER = "<!-- The rest of this page is generated: make docs -->\n"


def _fields(fields):
    rows = (f"| `{f.name}` | {f.slot.start} | {f.slot.width} | {f.coding.name} | {f.meaning} |\n" for f in fields)
    return "| Field | Offset | Size | Coding | Meaning |\n|---|---|---|---|---|\n" + "".join(rows)


def _layouts():
    wide = {"Sheepshead with called partners or cracking": tg.Game("sheepshead", partner="called_ace")}
    return ({name.capitalize(): tg.Game(name) for name in ALL_NAMES} | wide).items()


def _tables(layout):
    yield _fields(layout.shared)
    yield f"\nSeat `k`'s block starts at {layout.shared_bits} + {layout.seat_bits} × `k`.\n\n"
    yield _fields(layout.by_seat)


def environments():
    for heading, game in _layouts():
        yield f"\n## {heading}\n\nActions: "
        yield ", ".join(f"{number} `{action}`" for number, action in enumerate(game.actions))
        yield f".\n\nThe observation has {game.observation_size} entries with {game.num_seats} seats.\n\n"
        yield from _tables(engine_of(game).definition.observation)


def features():
    for heading, game in _layouts():
        yield f"\n## {heading}\n\nThere are {game.feature_size} features with {game.num_seats} seats.\n\n"
        yield from _tables(engine_of(game).definition.features)


def training():
    yield "\n| Setting | Default | Meaning |\n|---|---|---|\n"
    for name, setting in Settings.model_fields.items():
        if setting.description:
            yield f"| `{name}` | `{setting.default!r}` | {setting.description} |\n"


def pages():
    for page in (environments, features, training):
        path = ROOT / "docs" / f"{page.__name__}.md"
        yield path, path.read_text().partition(MARKER)[0] + MARKER + "".join(page())


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text)
