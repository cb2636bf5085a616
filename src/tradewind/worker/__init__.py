"""Running attempts on this machine, each in a fresh process unless its DAG asks for reuse.

    supervisor (`service`) -> base process -> a template for each DAG file -> one attempt

Guarantees:

- User code runs only in children, and starts at most once for an attempt.
- A result is on disk before it is reported, and stays there until the database has it.
- An attempt that did not succeed is reported only when its whole process tree is gone.
- On this machine an attempt ends on proof of death, never by the passing of time. One on another
  is given up only after its worker, if it lives, must have stopped it.
"""
