"""`tradewind providers ...`"""

from tradewind.cli.common import Group

app = Group("Install and list Airflow's provider packages.")
