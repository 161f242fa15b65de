"""Playing hands for the learner. Forced moves teach nothing, and are left out."""
