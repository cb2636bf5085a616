"""Deleting old history beside a running scheduler. `docs/upkeep.md` says what bounds each table.

Guarantees:

- A run is there whole, or not at all: its own row goes first, and the rest follow in batches.
- Nothing goes that scheduling will look at: see `sparing`.
- A repair and a deletion compete on the run's row, so a run that is cleared stays.
- A batch is short, and it can be cut off anywhere. The next cleaning takes up what is left.
"""
