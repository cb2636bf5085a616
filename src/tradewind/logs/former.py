"""Where Airflow kept the logs of an imported run, if it laid them out in another way."""

from functools import lru_cache
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import TYPE_CHECKING

from tradewind.config import settings
from tradewind.logs.paths import Subject
from tradewind.model.errors import TradewindError
from tradewind.model.records import UNMAPPED, RunRecord

if TYPE_CHECKING:
    from jinja2 import Template


class BadTemplate(TradewindError):
    pass


class _Former(Subject):
    place: PurePosixPath

    @property
    def path(self) -> Path:
        return settings.LOG_FOLDER.get() / self.place


def subject_of(run: RunRecord, subject: Subject) -> Subject | None:
    if not run.log_template:
        return None
    try:
        return _by(run.log_template, run, subject)
    except BadTemplate:
        return None


def is_needed(template: str, run: RunRecord) -> bool:
    """Raises `BadTemplate`."""
    samples = (Subject(run.dag_id, run.run_id, "task", index, 1) for index in (UNMAPPED, 0))
    return any(_by(template, run, sample).path != sample.path for sample in samples)


def _by(template: str, run: RunRecord, subject: Subject) -> Subject:
    date = run.logical_date or run.run_after
    dates = {"execution_date": date, "logical_date": date}
    span = {
        "data_interval_start": run.data_interval_start,
        "data_interval_end": run.data_interval_end,
    }
    names = subject._asdict()
    try:
        if "{{" in template:
            stamps = {"ts": date.isoformat(), "ts_nodash": f"{date:%Y%m%dT%H%M%S}"}
            days = {"ds": f"{date:%Y-%m-%d}", "ds_nodash": f"{date:%Y%m%d}"}
            ti = SimpleNamespace(**names, **dates)
            text = _compiled(template).render(
                names | dates | span | stamps | days, ti=ti, task_instance=ti
            )
        else:
            text = template.format(
                **names, **{k: v and v.isoformat() for k, v in (dates | span).items()}
            )
    except Exception as error:  # it is the user's
        raise BadTemplate(f"{template!r} cannot be filled in: {error}") from None
    found = _Former(*subject)
    found.place = PurePosixPath(text)
    if found.place.is_absolute() or ".." in found.place.parts or "\0" in text:
        raise BadTemplate(f"{template!r} leads out of the log folder")
    return found


@lru_cache(maxsize=16)
def _compiled(template: str) -> "Template":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    return SandboxedEnvironment(undefined=StrictUndefined).from_string(template)
