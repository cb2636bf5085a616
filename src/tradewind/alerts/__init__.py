"""Sending the alerts that the store holds, by mail and to a webhook.

Guarantees:

- A courier is a process of its own, which lives only while its channel has something due.
- An alert has one courier at a time. It is sent twice only if that one dies, or loses its line,
  between the receiver's acceptance and its own record. The repeat has the same id.
- Every try has a deadline, and leaves its outcome in the alert's row.
- Incidents go first, and a storm of failures becomes one digest a minute.
- Users' templates and backends run in a further process, so they can hurt only their own mail.
- No error holds the webhook's URL, its header or a password.
"""
