"""Files, named datasets and users' own code."""
