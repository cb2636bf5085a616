"""The cluster managers that can run a driver, each behind the interface in `base`."""

from typing import Any

from tradewind.operators.spark.clusters.base import Cluster
from tradewind.operators.spark.clusters.kubernetes import Kubernetes
from tradewind.operators.spark.clusters.standalone import Standalone
from tradewind.operators.spark.clusters.yarn import Yarn
from tradewind.operators.spark.site import Manager, Site

_CLUSTERS: dict[Manager, type[Cluster]] = {
    Manager.STANDALONE: Standalone,
    Manager.YARN: Yarn,
    Manager.KUBERNETES: Kubernetes,
}


def cluster_at(site: Site, options: dict[str, str], credential: Any = None) -> Cluster:
    """`options` may be stored, whereas `credential` must stay in this process."""
    return _CLUSTERS[site.manager](site, options, credential)
