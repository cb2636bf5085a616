"""`tradewind dags preview`, `next-execution` and `show`."""

from tradewind.cli.common import Group

app = Group("")
