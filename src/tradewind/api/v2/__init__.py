"""Airflow 3's API."""

from tradewind.api.v2 import (
    about,
    approvals,
    assets,
    audit,
    backfills,
    clearing,
    connections,
    dags,
    files,
    instances,
    links,
    logs,
    marking,
    pools,
    runs,
    tasks,
    variables,
    xcoms,
)

ROUTES = [
    module.routes
    for module in (
        *(dags, files, tasks, runs, instances, clearing, marking, logs, xcoms, approvals),
        *(backfills, assets, variables, connections, pools, links, audit, about),
    )
]
