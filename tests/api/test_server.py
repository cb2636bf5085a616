"""The server as a service, and our own routes."""

from contextlib import closing

import psutil
from api.support import Site
from support.home import on_postgresql
from support.waiting import wait_for

OWN = "/api/tradewind"


def test_scheduling_goes_on_without_the_server_and_callers_wait_for_the_next(site):
    site.with_pipelines().start().as_("Admin")
    (pid,) = wait_for(
        lambda: [s["pid"] for s in site.home.health()["services"] if s["name"] == "api-server"]
    )
    (first := psutil.Process(pid)).suspend()
    assert site.home.trigger("etl").await_end() == "success"
    first.kill()
    with site.stranger(site.token_of("the-admin")) as caller:
        (incident,) = wait_for(lambda: caller.read(f"{OWN}/incidents")["incidents"])
        assert incident["service"] == "api-server"
        assert caller.read(f"{OWN}/incidents/{incident['id']}") == incident
        with caller.events() as events:
            next(events)
            assert site.server.stop() == 0 and list(events) == []


def test_with_no_scheduler_an_order_is_stored_and_the_caller_is_told(site):
    api = site.with_pipelines().start("api-server").as_("User")
    run = api.trigger("etl")
    assert "No scheduler is running" in api.warnings[0]
    assert api.read("monitor/health")["scheduler"]["status"] == "unhealthy"
    assert "tradewind standalone" in api.read(f"{OWN}/health")["problems"][0]
    status, verdict = site.server.probe("/health")
    assert status == 503 and "pid" not in str(verdict) and "problems" not in verdict
    assert site.server.probe("/readyz")[0] == 200
    assert "/readyz" not in site.server.log and "HTTP Request" not in site.server.log
    site.home.start("scheduler")
    assert api.await_end(run) == "success"


@on_postgresql
def test_an_outage_of_the_database_gives_503_and_heals(home, proxy):
    site = Site(home)
    home.call("db", "migrate")
    home.configure("database", sql_alchemy_conn=proxy.url)
    with closing(site.start("api-server").as_("Viewer")) as api:
        proxy.refuse()
        assert "out of reach" in api.refusal("GET", "dags", 503)
        assert [site.server.probe(path)[0] for path in ("/livez", "/readyz")] == [200, 503]
        proxy.restore()
        wait_for(lambda: api.get("/api/v2/dags").is_success)


def test_why_preview_and_forecast(shared_site):
    api = shared_site.as_("User")
    run = api.run("failing", dag_run_id="asked")
    assert "steps.bad" in str(api.read(f"{OWN}/dags/failing/why", run="asked", task_id="last"))
    assert api.read(f"{OWN}/{run}/forecast")["finish"] == api.read(run)["end_date"]

    waiting = api.trigger("yearly", dag_run_id="waiting")
    assert "paused" in api.warnings[0]
    assert "paused" in [each["cause"] for each in api.read(f"{OWN}/dags/yearly/why")["reasons"]]
    assert [
        each["run_id"] for each in api.read(f"{OWN}/forecasts", dag_id="yearly")["forecasts"]
    ] == ["waiting"]
    api.call("DELETE", waiting, status=204)

    assert api.read(f"{OWN}/dags/yearly/preview", count=2)["runs"][1]["run_after"].startswith(
        "2101"
    )
    draft = api.read(f"{OWN}/preview", schedule="0 2 * * *", now="2024-01-01T12:00:00Z", count=1)
    assert draft["runs"][0]["run_after"] == "2024-01-02T02:00:00Z"
