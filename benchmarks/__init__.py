"""Speed and strength, measured beside peers."""
