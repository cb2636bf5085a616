"""Which of OpenTelemetry's exporters the settings call for. Choosing one imports none."""

import os
from importlib.metadata import EntryPoint, entry_points
from typing import NamedTuple

from tradewind.config import settings
from tradewind.config.sources import ConfigError
from tradewind.telemetry.trace_ids import sampled_ratio

_GROUP = "opentelemetry_traces_exporter"
_OF_PROTOCOL = {"http/protobuf": "otlp_proto_http", "grpc": "otlp_proto_grpc"}
_PACKAGES = {
    "otlp_proto_http": "'tradewind[otel]'",
    "otlp_proto_grpc": "'tradewind[otel]' opentelemetry-exporter-otlp-proto-grpc",
}


class Choice(NamedTuple):
    exporter: EntryPoint
    arguments: dict[str, str]  # the exporter reads the `OTEL_` variables for itself


def check() -> list[str]:
    """Raise if traces are wanted and cannot be sent. Gives warnings."""
    if settings.TRACES_ON.get():
        sampled_ratio()
        chosen()
    elif settings.TRACES_OF_BATCHES.get():
        return [f"{settings.TRACES_OF_BATCHES} has no effect without {settings.TRACES_ON}."]
    return []


def why_not_set_up(error: Exception) -> str:
    """The SDK reads many variables, some as it is imported, and has no one error for them."""
    if isinstance(error, ConfigError):
        return str(error)
    return f"OpenTelemetry's SDK cannot be set up: {error!r}. Check the OTEL_ variables."


def chosen() -> list[Choice]:
    names = (os.environ.get("OTEL_TRACES_EXPORTER") or "otlp").replace(",", " ").split()
    return [_choose(_of_protocol() if name == "otlp" else name) for name in names if name != "none"]


def _choose(name: str) -> Choice:
    if not (found := entry_points(group=_GROUP, name=name)):
        cure = f"Run: pip install {_PACKAGES[name]}" if name in _PACKAGES else None
        raise ConfigError(
            f"{settings.TRACES_ON} is set, but OpenTelemetry's exporter {name!r} is not installed. "
            + (cure or "Install it, or correct OTEL_TRACES_EXPORTER.")
        )
    if name not in _PACKAGES or _otlp_variable("ENDPOINT"):
        return Choice(found[name], {})
    scheme, host = "https" if settings.TRACES_USE_TLS.get() else "http", settings.TRACES_HOST.get()
    server = f"{scheme}://{f'[{host}]' if ':' in host else host}:{settings.TRACES_PORT.get()}"
    return Choice(found[name], {"endpoint": server + ("/v1/traces" if "http" in name else "")})


def _of_protocol() -> str:
    if (protocol := _otlp_variable("PROTOCOL") or "http/protobuf") not in _OF_PROTOCOL:
        raise ConfigError(
            f"OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or grpc, not {protocol!r}."
        )
    return _OF_PROTOCOL[protocol]


def _otlp_variable(name: str) -> str | None:
    given = os.environ.get
    return given(f"OTEL_EXPORTER_OTLP_TRACES_{name}") or given(f"OTEL_EXPORTER_OTLP_{name}")
