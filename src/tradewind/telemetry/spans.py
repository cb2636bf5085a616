"""Sending spans through OpenTelemetry's SDK, which is slow to import and may not be installed."""

import logging
import os
import threading
from collections.abc import Mapping

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider, sampling
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import IdGenerator, RandomIdGenerator

from tradewind.config import settings
from tradewind.telemetry import exporters
from tradewind.telemetry.masking import Masking
from tradewind.telemetry.trace_ids import SpanId

Attributes = Mapping[str, str | int]

_MOST_WAITING = 2**14  # spans. One full batch makes as many as the SDK would usually hold.
_TIME_TO_FLUSH = 2.0
_COMPLAINT_INTERVAL = 300.0

log = logging.getLogger(__name__)


def new_provider(ids: IdGenerator | None = None) -> TracerProvider:
    """Its spans wait for a thread, in a queue that drops them when it is full."""
    is_named = SERVICE_NAME in OTELResourceDetector().detect().attributes
    resource = Resource.create({} if is_named else {SERVICE_NAME: settings.TRACES_SERVICE.get()})
    # Whether a trace is sampled is decided once, by its id, and a span only follows its parent.
    sampler = sampling.ParentBased(sampling.ALWAYS_ON)
    provider = TracerProvider(sampler, resource, shutdown_on_exit=False, id_generator=ids)
    most = None if os.environ.get("OTEL_BSP_MAX_QUEUE_SIZE") else _MOST_WAITING
    for exporter, arguments in exporters.chosen():
        masking = Masking(exporter.load()(**arguments))
        provider.add_span_processor(BatchSpanProcessor(masking, most))
    return provider


def flush(provider: TracerProvider, seconds: float) -> bool:
    """Whether that was time enough. The SDK's own timeout does not cut its retries short."""
    thread = threading.Thread(target=provider.force_flush, name="spans", daemon=True)
    thread.start()
    thread.join(seconds)
    return not thread.is_alive()


class PastSpans:
    """Spans of what is over, with ids and times that are given. For one thread."""

    def __init__(self) -> None:
        of_sdk = logging.getLogger("opentelemetry")
        of_sdk.handlers, of_sdk.propagate = [_Sparing()], False
        self._ids = _GivenIds()
        self._provider = new_provider(self._ids)
        self._tracer = self._provider.get_tracer("tradewind")

    def send(
        self,
        name: str,
        its_id: SpanId,
        parent: SpanId | None,
        times: tuple[float, float],
        attributes: Attributes | None = None,
        failure: str | None = None,
    ) -> None:
        """`times` are its beginning and its end, in seconds since the epoch."""
        began, ended = (round(each * 1e6) * 1000 for each in times)
        self._ids.next = its_id
        span = self._tracer.start_span(
            name, _under(parent), attributes=attributes, start_time=began
        )
        if failure:
            span.set_status(trace.StatusCode.ERROR, failure)
        span.end(ended)

    def close(self) -> None:
        flush(self._provider, _TIME_TO_FLUSH)


class _Sparing(logging.Handler):
    """While a collector is away the SDK complains every few seconds, which would drown a log."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._said_at: dict[tuple[str, int], float] = {}  # by the line that complains

    def emit(self, record: logging.LogRecord) -> None:
        source = record.pathname, record.lineno
        if abs(record.created - self._said_at.get(source, 0)) > _COMPLAINT_INTERVAL:
            self._said_at[source] = record.created
            cause = f" {record.exc_info[1]!r}" if record.exc_info else ""
            log.warning("Spans may be lost. OpenTelemetry says: %s%s", record.getMessage(), cause)


class _GivenIds(RandomIdGenerator):
    next: SpanId

    def generate_trace_id(self) -> int:
        return self.next.trace

    def generate_span_id(self) -> int:
        return self.next.span


def _under(parent: SpanId | None) -> Context:
    if not parent:
        return Context()
    flags = trace.TraceFlags(trace.TraceFlags.SAMPLED)
    known = trace.SpanContext(parent.trace, parent.span, is_remote=False, trace_flags=flags)
    return trace.set_span_in_context(trace.NonRecordingSpan(known), Context())
