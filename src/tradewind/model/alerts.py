"""What people are to be told of. An alert is stored, so it only ever gains fields with defaults."""

from datetime import datetime

from msgspec import Struct

from tradewind.model.alert_states import AlertKind, Channel, DeliveryState
from tradewind.model.records import UNMAPPED

__all__ = ["Alert", "AlertKind", "Channel", "Delivery", "DeliveryState"]


class Alert(Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: AlertKind
    at: datetime
    cause: str
    emails: tuple[str, ...] = ()  # to mail it to, besides the webhook
    dag_id: str | None = None
    run_id: str | None = None  # of a run that may not exist, if that is why an SLA is missed
    logical_date: datetime | None = None
    task_id: str | None = None
    task_ids: tuple[str, ...] = ()  # all that an SLA alert is about, of which that is the first
    map_index: int = UNMAPPED
    try_number: int = 0
    deadline: datetime | None = None
    max_tries: int = 0  # as in Airflow, one less than the tries that the task may have
    run: int | None = None  # by which the store fills in what only a failed run's rows can tell
    incident: str | None = None
    stacks: str = ""  # of an incident


class Delivery(Struct, frozen=True, kw_only=True):
    """One alert on one channel, and how it has gone."""

    id: int
    alert: Alert
    channel: Channel
    message: str | None  # the id that receivers see, which the alerts of a digest share
    state: DeliveryState
    tries: int
    next_try: datetime | None
    ended_at: datetime | None
    error: str | None
