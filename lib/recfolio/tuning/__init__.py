"""Choosing hyperparameters inside a training set."""
