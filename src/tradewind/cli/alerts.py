"""`tradewind alerts ...`"""

from tradewind.cli.common import Group

app = Group("See the mails and webhook calls that were sent, and how each went.")
