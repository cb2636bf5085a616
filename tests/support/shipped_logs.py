"""What must hold of remote logs in every kind of store. Each takes a home that has one."""

import json
import os
import shutil
import signal
import time

from support.waiting import wait_for

PASSWORD = "hunter2-of-the-ledger"
PIPELINE = """
import logging
from airflow.hooks.base import BaseHook

with DAG("d"):
    @task
    def t():
        print("the password is", BaseHook.get_connection("ledger").password)
        logging.getLogger("spark").warning("executor %d is slow", 7)
        hold("first")
        print("größer", end="", flush=True)
        hold("second")
        print(" als gedacht")
    t()
"""


def ship_to_bucket(home, folder, connection):
    home.configure(
        "logging", remote_logging=True, remote_base_log_folder=folder, remote_log_conn_id="logs"
    )
    home.call("db", "migrate")
    home.call("connections", "add", "logs", "--conn-json", connection)


def prepare(home):
    home.write(PIPELINE)
    home.env["AIRFLOW_CONN_LEDGER"] = json.dumps({"conn_type": "http", "password": PASSWORD})


def log_elsewhere(run):
    """As read on a machine that has no copy."""
    home = run._home
    home.configure("logging", base_log_folder=home.path / "no-logs")
    try:
        return run.log("t")
    finally:
        del home.env["TRADEWIND__LOGGING__BASE_LOG_FOLDER"]


def await_shipped(run, text):
    home = run._home
    # These first, as each look at the store costs a process.
    wait_for(lambda: text in local_log(home))
    wait_for(lambda: not (home.path / "log-shipper/journal").exists())
    wait_for(lambda: text in log_elsewhere(run), home.health)


def local_log(home):
    return "".join(path.read_text() for path in home.path.glob("logs/dag_id=d/*/*/attempt=1.log"))


def shipper_of(home):
    return next(s for s in home.health()["services"] if s["name"] == "log-shipper")


def round_trip(home):
    """The log can be read while it grows, and is whole once the services have stopped."""
    prepare(home)
    server, run = home.start(), home.trigger()
    await_shipped(run, "executor 7 is slow")
    home.open("first")
    printed = time.monotonic()
    await_shipped(run, "größer")
    print(f"Read elsewhere after {(lag := time.monotonic() - printed):.1f} s")
    assert lag < 10
    home.open("second")
    assert run.await_end() == "success"
    assert server.stop() == 0

    written = local_log(home)
    assert "the password is ***\n" in written
    assert "größer als gedacht\n" in written
    shutil.rmtree(home.path / "logs")
    wait_for(lambda: run.log("t") == written, lambda: run.log("t"))
    assert "Traceback" not in server.log
    return run


def death_of_the_worker(home):
    """R30."""
    prepare(home)
    server, run = home.start(), home.trigger()
    await_shipped(run, "executor 7 is slow")

    shutil.rmtree(home.path / "logs")
    assert "executor 7 is slow" in home.call("why", "d", run.run_id, "t").stdout
    os.kill(server.pid_of("worker"), signal.SIGKILL)
    assert run.await_end() == "failed"

    await_shipped(run, "The worker was killed")
    lines = run.log("t").splitlines()  # here, where the local file has only the last of them
    assert "the password is ***" in lines
    assert "executor 7 is slow" in lines[-2]
    assert "ERROR tradewind: The worker was killed" in lines[-1]
    return run
