"""Search over sampled deals, and the solver for open hands."""
