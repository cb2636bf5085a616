from support.collectors import otlp, statsd  # noqa: F401
