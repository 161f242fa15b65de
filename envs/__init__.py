"""The games, and everything needed to play them."""
