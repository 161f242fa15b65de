"""Games on disk: our own JSON Lines, and Euchre Game Notation."""
