"""What `/metrics` says: only of this watchdog's services, so targets can be summed."""

import hmac
from collections.abc import Iterator, Sequence
from http import HTTPStatus

from tradewind.config import settings
from tradewind.telemetry import exposition, metrics
from tradewind.telemetry.series import Series
from tradewind.watchdog.keeper import Keeper
from tradewind.watchdog.probes import Answer

_MAY_LEAD = ("scheduler", "dag-processor")


class Scrapes:
    def __init__(self, keepers: Sequence[Keeper]) -> None:
        self._keepers = keepers
        self._is_on, self._token = settings.METRICS_ON.get(), settings.METRICS_TOKEN.get()

    def __call__(self, authorization: str) -> Answer:
        if not self._is_on:
            return _refusal(HTTPStatus.NOT_FOUND, f"Metrics are off. See {settings.METRICS_ON}.")
        if self._token and not self._admits(authorization):
            cure = f"Send the value of {settings.METRICS_TOKEN} as `Authorization: Bearer TOKEN`."
            return _refusal(HTTPStatus.UNAUTHORIZED, cure)
        return Answer(HTTPStatus.OK, exposition.MEDIA_TYPE, exposition.text_of(self._series()))

    def _admits(self, authorization: str) -> bool:
        scheme, _, given = authorization.strip().partition(" ")
        sent = given.strip().encode("latin-1")  # as headers are decoded
        return scheme.lower() == "bearer" and hmac.compare_digest(sent, self._token.encode())

    def _series(self) -> Iterator[Series]:
        for name in {keeper.duty.name for keeper in self._keepers}:
            its = (keeper for keeper in self._keepers if keeper.duty.name == name)
            yield (metrics.SERVICE_UP.name, name), [all(k.status == "running" for k in its)]
        for keeper in self._keepers:
            name = keeper.duty.name
            yield (metrics.SERVICE_RESTARTS.name, name), [keeper.duty.restarts]
            if name in _MAY_LEAD:  # only a leader sets gauges
                yield (metrics.SERVICE_LEADING.name, name), [keeper.totals.has_gauges]
            yield from keeper.totals.series()


def _refusal(status: HTTPStatus, why: str) -> Answer:
    return Answer(status, "text/plain; charset=utf-8", f"{why}\n".encode())
