"""Looking after the database over the years: cleaning it, backing it up, and moving it."""
