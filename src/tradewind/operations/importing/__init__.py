"""Taking over from Airflow: its secrets, its history, and the place where each schedule stands.

Airflow's database is only read. An import can be cut off and repeated at any point, also beside a
running scheduler. It replaces nothing that was made or changed here, unless it is told to.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

from tradewind.model.errors import Clash
from tradewind.operations import folder
from tradewind.operations.importing import handover, resources
from tradewind.operations.importing.job import Job, Request
from tradewind.operations.importing.report import Report
from tradewind.store import imports, leases
from tradewind.store.airflow import installation
from tradewind.store.airflow.history import History
from tradewind.store.airflow.source import Source
from tradewind.store.database import Database
from tradewind.store.schema import open_database

__all__ = ["Report", "Request", "run"]

# Well over the 30 s after which Airflow itself gives up on a scheduler.
_SILENCE_OF_A_STOPPED_AIRFLOW = timedelta(minutes=2)


def run(request: Request, show_progress: Callable[[int, int], None]) -> Report:
    """`show_progress` gets the number of runs that are dealt with, and of all."""
    with closing(Source(request.address)) as source:
        installation.check_access(source)
        report = Report(str(source), source.major, request.is_dry_run)
        wanted = resources.read(source, request.fernet_keys, report)
        history, templates = History(source), installation.log_templates(source)
        if templates and request.log_template:
            report.warn("--log-filename-template counts only for runs that have none on record.")
        others = installation.others(source)  # now, as nothing may fail once DAGs are unpaused
        with closing(open_database()) as database, _alone(database, request) as lease:
            job = Job(request, source, history, templates, database, lease, report, show_progress)
            handover.announce(job)
            resources.store(job, wanted)
            folder.parse_all(database)  # any file may read a Variable that has only just come
            _take_over_dags(job)
        for what, count in others.items():
            if count:
                report.leave_out(f"Airflow's {what}.", count=count)
    return report


def _take_over_dags(job: Job) -> None:
    is_at_work = job.request.keeps_paused or _is_at_work(job.source)
    pairs = handover.pair_up(job)
    job.runs_in_all = sum(pair.theirs.runs for pair in pairs)
    if job.lease:
        handover.hold(job, pairs)
    for pair in pairs:
        handover.carry_over(job, pair, is_airflow_at_work=is_at_work)
    is_at_work = is_at_work or _is_at_work(job.source)  # it may have been started meanwhile
    handover.release(job, pairs, is_airflow_at_work=is_at_work)


def _is_at_work(source: Source) -> bool:
    last = installation.last_sign_of_life(source)
    return last is not None and datetime.now(UTC) - last < _SILENCE_OF_A_STOPPED_AIRFLOW


@contextmanager
def _alone(database: Database, request: Request) -> Iterator[leases.Lease | None]:
    if request.is_dry_run:
        yield None
        return
    if not (lease := leases.acquire(database, imports.LEASE)):
        raise Clash("Another import is under way. Wait for its end.")
    try:
        yield lease
    except leases.Deposed:  # it lasts for seconds, and is renewed only with a write
        raise Clash("Another import has begun meanwhile, and goes on in place of this.") from None
    finally:
        leases.release(database, lease)
