"""Running the triggers of deferred tasks, and the watchers of assets, many to a process.

    supervisor (`service`) -> base process -> a host for any number of triggers

Guarantees:

- Triggers run only in hosts, which can be killed at any moment: a wait is simply begun again.
- A trigger that blocks its host's event loop, or crashes the host, is named and moved away from
  the others: first with the rest of its class, and then alone.
- A trigger's deadline, and an order to stop it, hold whatever the trigger does.
"""
