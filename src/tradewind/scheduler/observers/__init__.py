"""Measuring what the leader has done, for Prometheus, StatsD, traces and `tradewind profile`.

Guarantees:

- Only a committed batch is observed, so one that is replayed, and a standby, count nothing.
- An observer that fails loses its own numbers, and stops neither the others nor the scheduler.
"""
