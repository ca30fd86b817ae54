"""How the work is done quickly, and never what it gives. Nothing here knows of the paper."""
