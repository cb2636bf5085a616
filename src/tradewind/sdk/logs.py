"""The `self.log` of operators, hooks and triggers."""

import logging


class LoggingMixin:
    _logger_name: str | None = None
    _log: logging.Logger | None = None  # a subclass, or its test, may supply its own

    def __init__(self, context: object = None) -> None:
        """Takes the argument that hooks written for Airflow 1.10 pass up; it has no meaning."""
        super().__init__()

    @classmethod
    def logger(cls) -> logging.Logger:
        return logging.getLogger(f"airflow.task.{cls.__name__}")

    @property
    def log(self) -> logging.Logger:
        if self._log:
            return self._log
        if self._logger_name:
            return logging.getLogger(f"airflow.task.{self._logger_name}")
        return self.logger()
