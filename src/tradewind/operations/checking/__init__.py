"""Telling whether a folder of DAG files would run here.

Guarantees:

- No task runs, and the user's code is imported only in child processes.
- Nothing is written but to a temporary folder. No database need exist, and one that does is read.
- What is called unsupported is what `compat` refuses. There is no second list.
"""

from datetime import UTC, datetime
from pathlib import Path

from tradewind.config import settings
from tradewind.loader.finding import NOT_SEARCHED
from tradewind.model.errors import TradewindError
from tradewind.operations import configuration
from tradewind.operations.checking import against, holdings, real_airflow, setting_verdicts, stage
from tradewind.operations.checking.judge import Judge
from tradewind.operations.checking.report import Report
from tradewind.parser import catalogue
from tradewind.parser.discovery import Surveyor
from tradewind.parser.messages import Examination
from tradewind.sdk import ambient_secrets

_SLOW_SHARE = 0.1  # of the time that an import is allowed
_SLOW_WITHOUT_LIMIT = 3.0


def run(path: Path | None, address: str | None = None, airflow: Path | None = None) -> Report:
    """`address` is that of an Airflow's database, and `airflow` its command."""
    place = path.expanduser().absolute() if path else settings.DAGS_FOLDER.get()
    if not place.exists():
        raise TradewindError(f"There is no {place}. Give the folder that holds your DAG files.")
    python = real_airflow.python_of(airflow) if airflow else None
    report = Report(path=str(place))
    ambient_secrets.learn()  # before the stage hides the settings that hold some
    with stage.without(setting_verdicts.wrong()):
        held = holdings.read(address, report.notices)
    report.settings, report.database = setting_verdicts.judge(), held.origin
    report.notices += (*configuration.of_quotes_and_comments(), *setting_verdicts.of_sign_in())
    folder = _folder_of(place)
    with stage.without(setting_verdicts.wrong()), stage.set_up(folder, held) as database:
        paths = _files(place, report)
        report.notices += configuration.of_extensions()
        slow_after = max(settings.IMPORT_TIMEOUT.get(), 0) * _SLOW_SHARE or _SLOW_WITHOUT_LIMIT
        examination = Examination(held.pinned_rules, slow_after)
        readings = catalogue.read_all(database, paths, examination)
        judge = Judge(readings, held, slow_after, datetime.now(UTC))
        report.files = [judge.file(reading) for reading in readings]
        report.notices += judge.notices()
        if python:
            against.compare(python, database, readings, held, report)
    return report


def _folder_of(place: Path) -> Path:
    """A part of the DAG folder imports its helpers from the whole."""
    if place.is_relative_to(usual := settings.DAGS_FOLDER.get()):
        return usual
    return place if place.is_dir() else place.parent


def _files(place: Path, report: Report) -> list[str]:
    if place.is_file():
        return [str(place)]
    survey = Surveyor(with_plugins=True).survey(settings.DAGS_FOLDER.get())
    report.notices += survey.warnings
    gaps = [each for each in survey.warnings if each.startswith(NOT_SEARCHED)]
    report.is_complete = not gaps
    own = [path for path in survey.digests if Path(path).is_relative_to(place)]
    if gaps and not own:
        raise TradewindError(gaps[0])
    if not own:
        raise TradewindError(f"There are no DAG files in {place}. Give the folder that holds them.")
    plugins = settings.PLUGINS_FOLDER.get()
    return [*dict.fromkeys(own + [p for p in survey.digests if Path(p).is_relative_to(plugins)])]
