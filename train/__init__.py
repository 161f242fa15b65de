"""The learner. Only `settings` can be imported without the `train` extra."""
