"""Remote and structured logs in a running installation."""

import json
import shutil

import pytest
from api.support import Site as ApiSite
from support import shipped_logs
from support.brokers import broker  # noqa: F401
from support.remote import Site
from support.shipped_logs import await_shipped, ship_to_bucket
from support.shipping import NO_RETRIES
from support.waiting import wait_for


@pytest.fixture
def home(sqlite_home, s3):
    sqlite_home.env |= s3.environment
    ship_to_bucket(sqlite_home, f"s3://{s3.bucket}/logs", s3.connection("shipper", **NO_RETRIES))
    return sqlite_home


def test_a_log_outlives_its_worker_and_its_folder(home, s3):
    shipped_logs.death_of_the_worker(home)
    assert {request.access_key for request in s3.requests} == {"shipper"}


def test_a_lost_celery_workers_log_is_served_with_the_cause_through_an_outage(home, s3, broker):  # noqa: F811
    """R30, and no task waits for the store."""
    shipped_logs.prepare(home)
    home.configure("core", worker_lease=5)
    s3.refuse = lambda _: (503, "SlowDown", "Reduce your request rate.")
    site, served = Site(home, broker), ApiSite(home)
    try:
        machine, run = site.worker("doomed"), home.trigger()
        site.server.await_line("SlowDown")
        wait_for(lambda: "executor 7 is slow" in shipped_logs.local_log(home))
        machine.worker.close()
        assert run.await_end() == "failed"
        assert "SlowDown" in str(home.health()["warnings"])

        s3.refuse = lambda _: None
        await_shipped(run, "was lost: nothing has been heard from it")
        written = shipped_logs.local_log(home)
        shutil.rmtree(home.path / "logs")
        served.url = f"http://127.0.0.1:{site.server.port}"
        viewer = served.as_("Viewer")
        path = f"/api/v2/dags/d/dagRuns/{run.run_id}/taskInstances/t/logs/1"
        assert viewer.get(path, headers={"Accept": "text/plain"}).text == written
        page = viewer.get(f"/dags/d/runs/{run.run_id}/tasks/t/log/1").text
        assert "executor 7 is slow" in page
        assert "was lost" in page

        s3.refuse = lambda _: (500, "InternalError", "Try again.")
        assert "remote store cannot be read" in viewer.refusal("GET", path, 503)
    finally:
        site.close()
        served.close()


def test_tasks_and_services_write_json_lines_for_an_agent(sqlite_home):
    home = sqlite_home
    home.configure("logging", remote_logging=True, json_logs=True)
    template = "{dag_id}-{task_id}-{execution_date}-{try_number}"
    home.configure("elasticsearch", write_stdout=True, json_format=True, log_id_template=template)
    home.write(
        """
        import logging
        with DAG("d"):
            @task
            def t():
                logging.debug("unwanted")
                logging.warning("wanted")
            t()
        """
    )
    server = home.start()
    assert home.trigger("d", "--logical-date", "2026-03-01T06:00:00Z").await_end() == "success"
    server.stop()

    lines = [json.loads(line) for line in server.log.splitlines()]
    (line,) = (each for each in lines if "wanted" in each["message"])
    assert line["log_id"] == "d-t-2026_03_01T06_00_00_000000-1"
    assert (line["levelname"], line["filename"], line["lineno"]) == ("WARNING", "pipeline.py", 7)
    assert {"service": "standalone", "message": "Stopped."}.items() <= lines[-1].items()
