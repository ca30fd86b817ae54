"""Files as people have them: bytes → a sheet of text → columns → interactions or lists."""
