"""All SQL. Functions take a connection that `Database` has put inside a transaction.

Guarantees:

- A commit is on disk when it returns.
- A write's error may be raised by a later statement, or by the commit: see `statements`. So catch
  one outside the transaction.
- Only the holder of a shard's lease writes its runs and tasks: see `leases.renew`. Finished
  runs may also be deleted by `retention`.
- Claim and revoke compete on an attempt's row, so exactly one of them wins.
- Users' values are opaque bytes, so no value can make a batch fail.
- A transaction pooler may stand in between, and no query relies on the order in which ids commit.
"""
