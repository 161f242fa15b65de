"""All that the author of a game touches, and what turns a class of rules into a game."""
