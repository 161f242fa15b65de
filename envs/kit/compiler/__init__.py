"""From the methods of a class of rules to the source of kernels."""
