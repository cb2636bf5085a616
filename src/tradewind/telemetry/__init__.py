"""Metrics and spans, for the collectors that a user runs.

A service records into memory. Each second its lifeline takes what is new to the watchdog, which
keeps the totals and answers scrapes in a fork.

Guarantees:

- Recording never waits for a collector, a scraper, the database or a disk.
- Each label has a bound, so no DAG can make the number of series grow without end.
- Counters outlast a restart of their service. Gauges end with it, and when it stops setting them.
- OpenTelemetry is imported only where a span is made.
"""
