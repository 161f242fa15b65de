"""One rule sheet for each game."""
