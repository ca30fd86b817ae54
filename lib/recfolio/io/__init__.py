"""Files become tables, and tables become interactions or lists."""
