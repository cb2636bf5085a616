"""The scheduling rules, as a state machine: events in, changes out.

There is no I/O, no clock, no user code and no global state here. Time arrives with each call, and
whatever needs the database leaves as a question whose answer comes back as an event.

Guarantees:

- A finished task costs its out-edges. Only loading, repairing or stopping a run walks it, or a
  look at its deadlines.
- Memory is derived from stored records alone, so it can be dropped and loaded again at any commit.
- An event that is late, or comes twice, changes nothing.
- A task's slots are freed only by the end of its attempt, and it has at most one attempt.

If a call raises, memory may be half changed: drop the `Core`, and set aside its `suspects`.
"""
