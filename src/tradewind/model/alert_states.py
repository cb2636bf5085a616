"""The kinds, channels and states of alerts: apart, so that the CLI can name them cheaply."""

from enum import StrEnum


class AlertKind(StrEnum):
    TASK_RETRYING = "task_retrying"
    TASK_FAILED = "task_failed"
    RUN_FAILED = "run_failed"
    SLA_AT_RISK = "sla_at_risk"
    SLA_MISSED = "sla_missed"
    INCIDENT = "incident"
    TEST = "test"


class Channel(StrEnum):
    EMAIL = "email"
    WEBHOOK = "webhook"


class DeliveryState(StrEnum):
    PENDING = "pending"
    SENDING = "sending"
    SENT = "sent"
    FAILED = "failed"
    NOT_CONFIGURED = "not_configured"
