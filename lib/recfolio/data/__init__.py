"""Filters, splits and kinds of item that go beyond the paper."""
