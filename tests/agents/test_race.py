"""A seat's chance of a match."""

import numpy as np

from trickgym.agents.games import race


def test_the_exponential_that_a_gpu_can_run_is_exact_to_a_float32():
    gaps = np.linspace(-race._WIDEST, race._WIDEST, 1001)
    assert np.allclose([race._exp(gap) for gap in gaps.tolist()], np.exp(gaps), rtol=5e-8, atol=0)
