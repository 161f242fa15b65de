"""The counters of the random streams, for draws that are not numbered by a seat, a hand or a move.

Those count up from 0, so these count down. A name that ends in `FROM` is the first of a run. The numbers decide seeded
deals and runs, so none may change.
"""

# In a table's stream, whose hands have the rest.
REDEAL, NEXT_TRAINING_HAND = -2, -3

# In a hand's stream, whose seats have the rest.
DEALER, HAND_SIZE, UPCARD, STOCK = -2, -3, -4, -5

# In the luck of a training table.
COACHED, LINEUP, PASSED, HURRIED = -3, -4, -6, -7
# In the key that a training table's hands are dealt from.
START = -5

# In the luck of a one-seat environment: one for each episode.
LEARNERS_SEAT_FROM = -1

# In the noise of a teacher's move.
GUIDED, CURIOUS, TRIED, STRAY = -2, -3, -4, -8

# In the key of one of search's worlds: its last sifting, its rollouts, and a sifting for each move.
SIFTED, ROLLOUT, SIFTED_EARLY_FROM = -2, -3, -4
