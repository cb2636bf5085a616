"""Airflow's joke operator, which DAGs use as a placeholder that does run."""

from tradewind.sdk.context import Context
from tradewind.sdk.operator import BaseOperator


class SmoothOperator(BaseOperator):
    """Logs the address of the song that it is named for."""

    yt_link = "https://www.youtube.com/watch?v=4TYv2PhG89A"

    def execute(self, context: Context) -> None:
        self.log.info("Now playing: %s", self.yt_link)
