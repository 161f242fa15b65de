"""Players, and the means of comparing them."""
