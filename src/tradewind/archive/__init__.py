"""Remote logs: shipping them to a bucket, an index or stdout, and reading them back.

- No task waits for the remote store, or fails with it. Only the log shipper writes there.
- Sending a thing twice changes nothing, so after any failure or crash it is simply sent again.
- What cannot be shipped is counted, and shown in health.
- An SDK is imported only by a process that uses its store.
"""
