"""Bringing a schema up to date. A migration is a list of `steps`, and has no code of its own.

Guarantees:

- A step only adds. It rewrites no table and judges no stored value, so no row can make it fail.
- All steps are checked before the first is made.
- Any step can be cut off and made again, and the revision is stored after the last.
- Of several processes that migrate at once, one works and the others wait.
- On a server, a step keeps services waiting for a second at most.
"""
