"""What every game is built from. Nothing here names a game."""
