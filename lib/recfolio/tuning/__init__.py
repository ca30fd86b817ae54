"""Choosing hyperparameters inside a training set."""

from recfolio.tuning.choice import *  # noqa: F403  (released here)
