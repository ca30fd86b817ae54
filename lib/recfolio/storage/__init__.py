"""Writing to disk so that nothing is lost, left half done, or opened to other users."""
