"""In a task's process, once it has imported OpenTelemetry: putting its spans under its attempt."""

import atexit
import logging
from functools import cached_property
from typing import Any

from opentelemetry import context, trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from tradewind.config import settings
from tradewind.config.sources import ConfigError
from tradewind.telemetry import exporters

log = logging.getLogger("tradewind")


def nest_under(traceparent: str) -> None:
    """A provider that the DAG's file has set is kept."""
    context.attach(TraceContextTextMapPropagator().extract({"traceparent": traceparent}))
    has_provider = not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
    if not has_provider:
        trace.set_tracer_provider(_LazyProvider())


class _LazyProvider(trace.TracerProvider):
    """Many libraries import the API and make no span. And the SDK may be what is importing it."""

    def get_tracer(self, *args: Any, **kwargs: Any) -> trace.Tracer:
        return self._real.get_tracer(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name == "_real":
            raise AttributeError(name)
        return getattr(self._real, name)

    @cached_property
    def _real(self) -> trace.TracerProvider:
        try:
            if not settings.TRACES_ON.get():
                raise ConfigError(f"Set {settings.TRACES_ON} on its worker too.")
            exporters.chosen()  # which names the cure, if the SDK is not installed
            from tradewind.telemetry import spans

            provider = spans.new_provider()
        except Exception as error:
            log.warning("This task's own spans are not sent. %s", exporters.why_not_set_up(error))
            return trace.NoOpTracerProvider()

        def flush() -> None:
            if not spans.flush(provider, settings.TRACES_FLUSH_TIME.get() / 1000):
                log.warning(
                    "The collector has not taken this task's last spans within %s.",
                    settings.TRACES_FLUSH_TIME,
                )

        atexit.register(flush)
        return provider
