"""The games that the manual's page writes out, as a module."""

import functools
import importlib
import re
import sys
import tempfile
from pathlib import Path

from tests.helpers import ROOT

_FOLDER = tempfile.TemporaryDirectory()


@functools.cache
def games():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "your-own-game.md").read_text(), re.DOTALL)
    Path(_FOLDER.name, "manuals_games.py").write_text("\n".join(code for code in blocks if "print(" not in code))
    sys.path.insert(0, _FOLDER.name)
    return importlib.import_module("manuals_games")
