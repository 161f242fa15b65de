"""Tables of text, for terminals and logs."""

import io
from collections.abc import Sequence
from typing import Literal

from trickgym.envs.support.errors import printable

_NEVER_WRAPS = 1 << 20  # columns


def columns(rows: Sequence[Sequence[str]], justify: Literal["left", "right"] = "right") -> str:
    """The first column is to the left, and the others as `justify` says. Cells stay text, whatever they hold."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table.grid(Column(), *(Column(justify=justify) for _ in rows[0][1:]), padding=(0, 2))
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    out = io.StringIO()
    Console(file=out, width=_NEVER_WRAPS, color_system=None, force_jupyter=False).print(table)
    return "\n".join(line.rstrip() for line in out.getvalue().splitlines())
