"""Judging agents and games: duplicate play, ladders and review."""
