"""The one place in `agents` that names the games."""

from trickgym.agents import euchre, scrunch, sheepshead

KITS = {"euchre": euchre.KIT, "sheepshead": sheepshead.KIT, "scrunch": scrunch.KIT}
