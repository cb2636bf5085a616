import sqlite3
from contextlib import closing

from importing.recordings import KEY, Recording

PIPELINE = """
from datetime import datetime
from airflow.sdk import DAG, BaseHook, BaseOperator, Variable, task

class Query(BaseOperator):
    def on(self, conn_id):
        self.db_conn_id = conn_id

with DAG(Variable.get("name"), schedule=None):
    Query(task_id="known", pool="etl").on("ledger")
    Query(task_id="elsewhere").on("of_the_environment")
    Query(task_id="misspelt", pool="elt").on("ledgr")
    task(lambda: BaseHook.get_connection("vault"), task_id="inside")()
"""
UNKNOWN = [("unknown_pool", 11), ("unknown_connection", 11), ("unknown_connection", 12)]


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
        """)
    airflow_home.write("dags/pipeline.py", PIPELINE)
    airflow_home.write("airflow.cfg", f"[database]\nsql_alchemy_conn = {airflow.url}")
    airflow_home.env["AIRFLOW_CONN_OF_THE_ENVIRONMENT"] = "generic://host"

    locked = airflow_home.check(status=3)
    assert locked["files"]["pipeline.py"]["verdict"] == "undecided"
    assert "fernet_key" in locked["notices"][0]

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
