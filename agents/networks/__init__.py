"""Networks as agents: ours, which run in the kernels, and other libraries'."""
