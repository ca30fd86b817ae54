"""Threads, the result cache and the executor: how work is run, never what it gives."""
