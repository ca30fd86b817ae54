"""From files and named datasets to prepared, split interactions."""
