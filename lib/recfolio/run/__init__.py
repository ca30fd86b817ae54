"""Running notebooks from outside, into a run's folder. No notebook is known here by name."""
