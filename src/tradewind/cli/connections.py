"""`tradewind connections ...`"""

from tradewind.cli.common import Group

app = Group("Keep the addresses and credentials of outside systems.")
