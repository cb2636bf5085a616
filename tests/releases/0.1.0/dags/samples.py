"""A value of each type that can be stored."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

import pendulum
from airflow.lineage.entities import File
from airflow.sdk import Asset, AssetAlias, ObjectStoragePath, PokeReturnValue
from airflow.triggers.base import TriggerEvent


@dataclass
class Trade:
    amount: Decimal


VALUES = [
    {"plain": [None, True, 1, 2.5, "é\0"]},
    {"$type": "mine"},
    (1, 2),
    {3},
    frozenset({4}),
    b"\x00\xff",
    datetime(2024, 1, 2, 3, tzinfo=ZoneInfo("Europe/Paris")),
    pendulum.datetime(2024, 1, 2, 3, tz="Asia/Tokyo"),
    date(2024, 1, 2),
    time(3, 4, 5),
    timedelta(1, 2, 3),
    Decimal("1.10"),
    UUID(int=7),
    Path("/data/in"),
    Trade(Decimal(5)),
    AssetAlias("reports"),
    Asset.ref(name="trades"),
    File("/data/in"),
    ObjectStoragePath("file:///data/in"),
    PokeReturnValue(True, "found"),
    TriggerEvent("fired"),
]
