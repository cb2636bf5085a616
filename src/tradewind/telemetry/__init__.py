"""Metrics and spans, for the collectors that a user runs."""
