"""The parent of the services: it starts them, sees that they make progress, and stops them.

Guarantees:

- The watchdog has one thread and never waits for the database or a client. It waits for a
  service only to get its stacks or to stop it, and then with a deadline.
- It counts its own ticks and reads no clock, so a machine that has slept blames nobody.
- A service is restarted only if that may help: not while it waits for a database that is away.
- Each death and each restart leaves an incident, with every thread's stack if there is one.
- Couriers are its own forks, so alerts go out even if no service can stay up.
- A short command that it takes over runs once, in a fork, or else is left to run by itself.
"""
