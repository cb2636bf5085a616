"""The installation itself: its health and its version."""

from importlib.metadata import version

from tradewind.api import probes
from tradewind.api.replies import Reply
from tradewind.api.routing import Open, Routes
from tradewind.api.site import Here
from tradewind.api.v2.common import V2
from tradewind.compat.release import VERSION

routes = Routes(V2, "Installation")


class Version(Reply):
    version: str  # of the Airflow that it stands in for
    git_version: str


@routes.get("/monitor/health", Open.TO_ALL)
async def get_health(site: Here) -> probes.Parts:
    """200 whatever it finds, as on Airflow. The scheduler is healthy only while work can flow."""
    return probes.parts_of(await probes.ask(site, "/health"))


@routes.get("/version", Open.TO_ALL)
def get_version() -> Version:
    return Version(VERSION, f"tradewind {version('tradewind')}")
