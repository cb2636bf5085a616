"""What is wrong with the file that defines a DAG."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from tradewind.model.errors import TradewindError
from tradewind.model.spec import ImportProblem
from tradewind.model.text import storable
from tradewind.operations import callers, dags, folder
from tradewind.operations.why.case import Case
from tradewind.operations.why.reason import Reason
from tradewind.store import dags as stored_dags
from tradewind.store import files, runs
from tradewind.store.database import Database


def of_unknown_dag(database: Database, dag_id: str) -> Reason | None:
    """None for a DAG that has been stored. Raises if no broken file seems to define it."""
    try:
        dags.find(database, dag_id)
    except TradewindError:
        problems = folder.problems(database)
        with database.read() as connection:
            suspects = [
                _of_problem(connection, *each)
                for each in problems
                if _seems_to_define(*each, dag_id)
            ]
        if suspects:
            text = f"There is no DAG {dag_id}, as the file that names it cannot be imported."
            return Reason("import_error", text, because=suspects, dag_id=dag_id)
        with database.read() as connection:
            name = storable(dag_id)
            is_removed = name not in stored_dags.ids(connection)
            if is_removed and runs.any_of(connection, name) and stored_dags.get(connection, name):
                return None
        raise
    return None


def of_file(case: Case) -> Iterator[Reason]:
    dag = case.dag
    if not dag.has_file:
        text = (
            f"It gets no scheduled runs, as {dag.spec.fileloc} has gone, or no longer defines it."
        )
        yield Reason("no_file", text, "Put it back in the DAG folder.", needs_person=True)
    elif file := files.get(case.connection, dag.spec.fileloc):
        problems = (each for each in file.problems if each.dag_id in (None, case.dag_id))
        its = [_of_problem(case.connection, file.path, each) for each in problems]
        if its:
            text = "Its file cannot be imported, so the last good version is what runs."
            yield Reason("import_error", text, because=its)


def _of_problem(connection: Connection, path: str, problem: ImportProblem) -> Reason:
    if not all(map(callers.may_read, files.dags_in(connection, path))):
        text = "The file also defines a DAG that you may not read, so its error is not shown."
        return Reason("import_error", text, "Ask an Admin.", needs_person=True)
    cure = "Mend the file. For the traceback: tradewind dags list-import-errors"
    return Reason("import_error", f"{path}, {problem.summary()}", cure, needs_person=True)


def _seems_to_define(path: str, problem: ImportProblem, dag_id: str) -> bool:
    if problem.dag_id is not None:
        return problem.dag_id == dag_id
    with suppress(OSError):
        return Path(path).stem == dag_id or storable(dag_id).encode() in Path(path).read_bytes()
    return False
