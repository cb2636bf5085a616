import sqlite3
from contextlib import closing

from importing.recordings import KEY, Recording

PIPELINE = """
from datetime import datetime
from airflow.sdk import DAG, BaseHook, BaseOperator, Variable, task
from airflow.hooks.filesystem import FSHook
class Query(BaseOperator):
    def on(self, conn_id):
        self.db_conn_id = conn_id

with DAG(Variable.get("name"), schedule=None):
    Query(task_id="known", pool="etl").on("ledger")
    Query(task_id="elsewhere").on("of_the_environment")
    Query(task_id="misspelt", pool="elt").on("ledgr")
    task(lambda: BaseHook.get_connection("vault"), task_id="inside")()
    task(lambda: [FSHook("shar"), FSHook("fs_default"), BaseHook("log")], task_id="hooks")()
    task(lambda: pool.get_connection("mysql://u:hunter2@db"), task_id="not_an_id")()
"""
UNKNOWN = [("unknown_pool", 11), *(("unknown_connection", line) for line in (11, 13, 12))]
BEHIND = """
from datetime import datetime
from airflow import DAG
DATES = {"start_date": datetime(2020, 1, 1), "end_date": datetime(2024, 4, 8), "catchup": True}
ran, never_ran = (DAG(name, schedule="*/5 * * * *", **DATES) for name in ("nightly", "paused"))
"""


def warnings_of(file):
    return [(each["code"], each["line"]) for each in file["warnings"]]


def test_airflows_own_database_gives_the_names_and_the_values(airflow_home, request):
    airflow = Recording("3.3.2-sqlite", request, airflow_home.path)
    with closing(sqlite3.connect(airflow_home.path / "airflow.db")) as database:
        database.executescript("""
            INSERT INTO variable (key, val, is_encrypted) VALUES ('name', 'from_airflow', 0);
            INSERT OR IGNORE INTO connection (conn_id, conn_type, is_encrypted, is_extra_encrypted)
                VALUES ('ledger', 'generic', 0, 0);
            INSERT OR IGNORE INTO slot_pool (pool, slots, include_deferred) VALUES ('etl', 1, 0);
            UPDATE dag SET next_dagrun_data_interval_start = NULL;
        """)
    airflow_home.write("dags/pipeline.py", PIPELINE)
    airflow_home.write("dags/behind.py", BEHIND)
    airflow_home.write("airflow.cfg", f"[database]\nsql_alchemy_conn = {airflow.url}")
    airflow_home.env["AIRFLOW_CONN_OF_THE_ENVIRONMENT"] = "generic://host"

    locked = airflow_home.check(status=3)
    assert locked["files"]["pipeline.py"]["verdict"] == "undecided"
    assert "fernet_key" in locked["notices"][0]
    # Airflow has noted no next run, as before 2.2.
    behind = locked["files"]["behind.py"]
    backlogs = [each["message"] for each in behind["warnings"] if each["code"] == "long_catchup"]
    assert [message.split()[6] for message in backlogs] == ["9,000", "400,000"]
    assert [dag["rules"] for dag in behind["dags"]] == [3, 3]

    airflow_home.env["AIRFLOW__CORE__FERNET_KEY"] = KEY
    file = airflow_home.check(status=0)["files"]["pipeline.py"]
    assert [dag["dag_id"] for dag in file["dags"]] == ["from_airflow"]
    assert warnings_of(file) == UNKNOWN


def test_tradewinds_database_does_so_after_the_switch(sqlite_home):
    sqlite_home.write(PIPELINE, prelude="")
    sqlite_home.env["AIRFLOW_CONN_OF_THE_ENVIRONMENT"] = "generic://host"
    sqlite_home.call("variables", "set", "name", "from_tradewind")
    sqlite_home.call("pools", "set", "etl", 1, "")
    sqlite_home.call("connections", "add", "ledger", "--conn-uri", "generic://host")

    files = sqlite_home.rows("check", sqlite_home.dags / "pipeline.py")["files"]

    assert [dag["dag_id"] for dag in files[0]["dags"]] == ["from_tradewind"]
    assert warnings_of(files[0]) == UNKNOWN
    assert sqlite_home.sql("SELECT count(*) FROM tw_dag") == [(0,)]
