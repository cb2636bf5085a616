"""Waiting for objects in S3.

- No wait holds a slot, and those in one folder share a listing, unless their credentials differ.
- A wait ends only on a listing that was made after it began.
- What is stored names the Connection and holds none of its secrets.
- boto3 is imported for the first request, and not before.
"""

from tradewind.operators.s3.errors import S3AccessDenied, S3BucketNotFound
from tradewind.operators.s3.sensors import S3KeySensor, S3PrefixSensor

__all__ = ["S3AccessDenied", "S3BucketNotFound", "S3KeySensor", "S3PrefixSensor"]
