"""Databases that real Airflows have made, by `tests/importing/record`."""

import gzip
import json
import sqlite3
import subprocess
import uuid
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa

from tradewind.store import urls

KEY = "dHJhZGV3aW5kLXRlc3RzLW9ubHktbm90LXNlY3JldCE="


def outcomes(engine):
    """Each run in an Airflow's database: its date, its interval's end, its state and its tasks'."""
    tables = sa.MetaData()
    run, instance = (
        sa.Table(name, tables, autoload_with=engine, resolve_fks=False)
        for name in ("dag_run", "task_instance")
    )
    link = "run_id" if "run_id" in instance.c else "execution_date"
    found = {}
    with engine.connect() as connection:
        for row in (
            connection.execute(sa.select(*(c for c in run.c if c.name != "conf"))).mappings().all()
        ):
            its = sa.select(instance).filter_by(dag_id=row["dag_id"], **{link: row[link]})
            tasks = [
                (t["task_id"], t.get("map_index", -1), t["state"])
                for t in connection.execute(its).mappings()
            ]
            date = row.get("logical_date") or row.get("execution_date")
            found |= outcome(
                row["dag_id"],
                row["run_id"],
                date,
                row.get("data_interval_end"),
                row["state"],
                tasks,
            )
    return dict(sorted(found.items()))


def outcome(dag_id, run_id, date, end, state, tasks):
    if "_triggered__" in run_id:  # named and dated by the present
        run_id, date, end = run_id.partition("__")[0], None, None
    states = (f"{name}{[index] if index >= 0 else ''}={its}" for name, index, its in sorted(tasks))
    return {f"{dag_id} {run_id}": [_text(date), _text(end), state, " ".join(states)]}


def _text(moment: datetime | None):
    return moment and (moment.astimezone(UTC) if moment.tzinfo else moment).strftime("%F %T")


class Recording:
    """One of them, restored on a server of the tests' own, or in a file."""

    def __init__(self, name, request, folder):
        self.folder, self.major = Path(__file__).with_name(name), int(name[0])
        dump = gzip.decompress((self.folder / "database.sql.gz").read_bytes())
        match name.partition("-")[2]:
            case "sqlite":
                self.url = f"sqlite:///{folder}/airflow.db"
                with closing(sqlite3.connect(folder / "airflow.db")) as file:
                    file.executescript(dump.decode())
            case "postgresql":
                self.url = request.getfixturevalue("postgres").new_database()
                self._client = "psql", "--set=ON_ERROR_STOP=1", self.url
                _feed(dump, *self._client)
            case "mysql":
                url = sa.make_url(request.getfixturevalue("mariadb").new_database())
                self.url = url.render_as_string()
                self._client = "mariadb", "-h127.0.0.1", f"-P{url.port}", "-uroot", url.database
                _feed(dump, *self._client)
        self.engine = sa.create_engine(urls.parse(self.url, "url"), poolclass=sa.NullPool)
        self.afterwards = json.loads((self.folder / "afterwards.json").read_text())
        self.sql("UPDATE job SET latest_heartbeat = '2024-03-08 12:00:00'")  # however new it is
        if self.major == 3:
            self.sql("UPDATE task_instance SET last_heartbeat_at = NULL")

    def as_reader(self, but):
        """The URL of a new role, which may read all tables but one."""
        role, is_mysql = f"reader_{uuid.uuid4().hex[:8]}", self.engine.name == "mysql"
        user = f"{role}@'127.0.0.1'" if is_mysql else role
        tables = set(sa.inspect(self.engine).get_table_names()) - {but}
        grants = "".join(f"GRANT SELECT ON {table} TO {user};" for table in tables)
        _feed(f"CREATE USER {user}; {grants}".encode(), *self._client)
        return sa.make_url(self.url)._replace(username=role, password=None).render_as_string()

    def sql(self, statement, **values):
        with self.engine.begin() as connection:
            result = connection.execute(sa.text(statement), values)
            return result.all() if result.returns_rows else None


def _feed(dump, *command):
    subprocess.run(command, input=dump, check=True, stdout=subprocess.DEVNULL)
