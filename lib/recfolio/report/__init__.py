"""Figures, tables, rendered sentences and HTML."""
