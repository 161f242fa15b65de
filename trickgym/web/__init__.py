"""The browser table behind `trickgym play`."""
