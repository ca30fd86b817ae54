"""Metrics, significance tests and tuning."""
