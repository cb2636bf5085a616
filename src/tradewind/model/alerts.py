"""What people are to be told of. An alert is stored, so it only ever gains fields with defaults."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from tradewind.model.records import UNMAPPED


class AlertKind(StrEnum):
    TASK_RETRYING = "task_retrying"
    TASK_FAILED = "task_failed"
    RUN_FAILED = "run_failed"
    SLA_AT_RISK = "sla_at_risk"
    SLA_MISSED = "sla_missed"
    INCIDENT = "incident"


class Alert(Struct, frozen=True, kw_only=True, omit_defaults=True):
    kind: AlertKind
    at: datetime
    cause: str
    emails: tuple[str, ...] = ()  # to mail it to, besides the webhook
    dag_id: str | None = None
    run_id: str | None = None  # of a run that may not exist, if that is why an SLA is missed
    logical_date: datetime | None = None
    task_id: str | None = None
    map_index: int = UNMAPPED
    try_number: int = 0
    deadline: datetime | None = None
