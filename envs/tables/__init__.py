"""One table: `Game`, `Table` and `View`."""
