"""Parameters become a study: its datasets, its algorithms, and the user's own code."""
