"""Writers and a shipper in the test's own process, which takes a turn when the test says."""

import math

from tradewind.archive import choice
from tradewind.archive.shipper import Shipper
from tradewind.logs import reader
from tradewind.logs.journal import pen_for
from tradewind.logs.paths import Subject
from tradewind.logs.writer import LogWriter

TRY = Subject("d", "manual__2026-03-01T00:00:00+00:00", "t", -1, 1)
NO_RETRIES = {"config_kwargs": {"retries": {"total_max_attempts": 1}}}  # as each one sleeps


class Shipping:
    def __init__(self):
        self.condition = {}
        self._shipper = Shipper(choice.sink(), choice.sweeper(), self.condition.update)

    def turn(self, **options):
        self._shipper.turn(math.inf, **options)
        return self.condition


def writer(attempt=1, subject=TRY, **place):
    return LogWriter(subject.path, pen=pen_for(subject, attempt, **place))


def write(data, attempt=1, subject=TRY, **place):
    (its := writer(attempt, subject, **place)).write(data)
    its.write(b"")


def stored(subject=TRY):
    log = choice.source().find(subject)
    return log and b"".join(reader.pieces(log))
