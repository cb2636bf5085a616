"""Keeping a task's secrets out of its own spans, which do not pass through its supervisor."""

from collections.abc import Mapping, Sequence
from typing import Any

from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult
from opentelemetry.trace import Link, Status

from tradewind.model.secrets import known


class Masking(SpanExporter):
    """OpenTelemetry puts the text of an exception in a span's status and events, unasked."""

    def __init__(self, exporter: SpanExporter) -> None:
        self._exporter = exporter

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        return self._exporter.export([*map(_masked, spans)] if known else spans)

    def shutdown(self) -> None:
        self._exporter.shutdown()


def _masked(span: ReadableSpan) -> ReadableSpan:
    return ReadableSpan(
        name=_hidden(span.name),
        context=span.context,
        parent=span.parent,
        resource=span.resource,
        attributes=_hidden(span.attributes),
        events=[Event(_hidden(e.name), _hidden(e.attributes), e.timestamp) for e in span.events],
        links=[Link(link.context, _hidden(link.attributes)) for link in span.links],
        kind=span.kind,
        status=Status(span.status.status_code, _hidden(span.status.description)),
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=span.instrumentation_scope,
    )


def _hidden(value: Any) -> Any:
    if isinstance(value, str):
        return known.hide(value)
    if isinstance(value, bytes):
        return known.hide_start(value, is_whole=True)[0]
    if isinstance(value, Mapping):
        return {key: _hidden(each) for key, each in value.items()}
    return tuple(map(_hidden, value)) if isinstance(value, list | tuple) else value
