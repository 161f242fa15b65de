"""The parts of the docs that come from the code. `make docs` rewrites them, and a test keeps them current."""

import trickgym as tg
from tests.helpers import NAMES, ROOT
from trickgym.envs.tables.game import engine_of
from trickgym.train.settings import Settings

MARKER = "<!-- The rest of this page is generated: make docs -->\n"


def _fields(fields):
    rows = (f"| `{f.name}` | {f.slot.start} | {f.slot.width} | {f.coding.name} | {f.meaning} |\n" for f in fields)
    return "| Field | Offset | Size | Coding | Meaning |\n|---|---|---|---|---|\n" + "".join(rows)


def environments():
    wide = {"Sheepshead with called partners or cracking": tg.Game("sheepshead", partner="called_ace")}
    for heading, game in ({name.capitalize(): tg.Game(name) for name in NAMES} | wide).items():
        layout = engine_of(game).definition.observation
        yield f"\n## {heading}\n\nActions: "
        yield ", ".join(f"{number} `{action}`" for number, action in enumerate(game.actions))
        yield f".\n\nThe observation has {game.observation_size} entries with {game.num_seats} seats.\n\n"
        yield _fields(layout.shared)
        yield f"\nSeat `k`'s block starts at {layout.shared_bits} + {layout.seat_bits} × `k`.\n\n"
        yield _fields(layout.by_seat)


def training():
    yield "\n| Setting | Default | Meaning |\n|---|---|---|\n"
    for name, setting in Settings.model_fields.items():
        if setting.description:
            yield f"| `{name}` | `{setting.default!r}` | {setting.description} |\n"


def pages():
    for page in (environments, training):
        path = ROOT / "docs" / f"{page.__name__}.md"
        yield path, path.read_text().partition(MARKER)[0] + MARKER + "".join(page())


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text)
