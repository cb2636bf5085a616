"""Every route is walked, so that none can lack its check."""

import asyncio
import re

import pytest

from tradewind.api.site import Site
from tradewind.model.access import ROLES
from tradewind.web.application import with_pages

PUBLIC = {
    "GET /openapi.json",
    "GET /livez",
    "GET /readyz",
    "GET /health",
    "GET /metrics",
    "GET /api/v2/monitor/health",
    "GET /api/v2/version",
    "GET /api/v1/health",
    "GET /api/v1/version",
    "POST /auth/token",
    "POST /auth/token/cli",
    "GET /auth/login",
    "POST /auth/login",
    "GET /static/{edition}/{name}",
    "GET /auth/sso",
    "GET /auth/callback",
}
OF_ONES_OWN_ACCOUNT = {
    "POST /auth/logout",
    "GET /account",
    "GET /account/token",
    "POST /account/token",
    "POST /account/tokens/{token_id}/revoke",
    "GET /api/tradewind/me",
    "GET /api/tradewind/tokens",
    "POST /api/tradewind/tokens",
    "DELETE /api/tradewind/tokens/{token_id}",
}
GUARDED = """
EVERYTHING = {"can_read", "can_edit", "can_delete"}
GRANTS = {"closed": {"insider": {"can_read"}}, "decoy": {"outsider": EVERYTHING}}
for name, grants in GRANTS.items():
    with DAG(name, access_control=grants):
        BashOperator(task_id="t", bash_command="echo classified", outlets=[Asset(f"{name}-data")])
"""


@pytest.fixture
def routes(site):
    """From the application itself, as a route may be missing from its document."""
    app = with_pages(Site(site.home.database, "", asyncio.Event()))
    return [
        (method, route.path_format, route.built.openapi_extra["x-needs"])
        for route in app.routes
        for method in route.methods
    ]


@pytest.fixture(autouse=True)
def keep_warnings(monkeypatch):
    monkeypatch.setattr("tradewind.operations.callers.route_warnings", lambda: None)


def status(caller, method, path, **names):
    filled = re.sub(r"{(\w+)}", lambda match: names.get(match[1], "1"), path)
    with caller.stream(method, filled) as response:
        return response.status_code


def test_every_route_refuses_strangers_and_whoever_lacks_its_right(site, routes):
    site.home.write(GUARDED)
    site.start()
    site.add_user("nobody", "Viewer")
    site.home.call("users", "remove-role", "-u", "nobody", "-r", "Viewer")
    site.as_("Admin").run("closed", dag_run_id="r")
    closed = {"dag_id": "closed", "dag_run_id": "r", "task_id": "t"}
    guarded = [route for route in routes if f"{route[0]} {route[1]}" not in PUBLIC]
    assert len(guarded) == len(routes) - len(PUBLIC) > 100

    with (
        site.stranger() as stranger,
        site.stranger("tw_forged") as forger,
        site.stranger(site.token_of("nobody")) as nobody,
    ):
        for method, path, needs in guarded:
            name = f"{method} {path}"
            assert status(stranger, method, path) == status(forger, method, path) == 401, name
            if needs == "attempt":
                assert status(site.as_("Admin"), method, path) == 401, name
            if name in OF_ONES_OWN_ACCOUNT or needs == "attempt":
                continue
            assert status(nobody, method, path) == 403, name
            for role in (role for role, rights in ROLES.items() if needs not in rights):
                assert status(site.as_(role), method, path) == 403, (name, role)
            if method != "GET" and not path.endswith("/list"):
                assert status(site.as_("Viewer"), method, path) == 403, name
                assert status(site.as_("insider"), method, path, **closed) == 403, name
            if re.search("/(variables|connections|eventLogs|incidents|users)", path):
                assert status(site.as_("User"), method, path) == 403, name
            if "{dag_id}" in path:
                for role in ("Op", "outsider"):
                    assert status(site.as_(role), method, path, **closed) == 403, (name, role)


def test_no_listing_tells_of_a_dag_that_is_closed_to_the_caller(site, routes):
    site.home.write(GUARDED)
    site.start()
    admin = site.as_("Admin")
    with site.as_("outsider").events() as events:
        next(events)
        for dag_id in ("closed", "decoy"):
            admin.run(dag_id, dag_run_id="r")
            day = "2024-01-01T00:00:00Z"
            admin.call("POST", "backfills", {"dag_id": dag_id, "from_date": day, "to_date": day})
        for _, change, _ in events:
            assert change["dag_id"] == "decoy"
            if change["run_id"] != "r":
                break
    wildcards = re.compile("{(dag_id|dag_run_id|task_id)}")
    paths = [
        wildcards.sub("~", path)
        for method, path, needs in routes
        if (method, needs) == ("GET", "read")
    ]
    paths = [path for path in paths if "{" not in path and not path.endswith("/stream")]
    telling = [path for path in paths if "closed" in admin.get(path).text]
    assert len(telling) >= 9
    for role in ("Op", "outsider"):
        assert [path for path in paths if "closed" in site.as_(role).get(path).text] == []

    outsider, insider = site.as_("outsider"), site.as_("insider")
    assert outsider.read("dags/~/dagRuns/r/taskInstances")["total_entries"] == 1
    assert (
        outsider.call("POST", "dags/~/dagRuns/list", {"dag_ids": ["closed"]})["total_entries"] == 0
    )
    assert "closed" not in outsider.read("dagSources/decoy")["content"]
    assert "classified" in insider.get("/api/v2/dags/closed/dagRuns/r/taskInstances/t/logs/1").text
    (backfill,) = insider.read("backfills")["backfills"]
    assert "closed" not in outsider.refusal("GET", f"backfills/{backfill['id']}", 403)
    outsider.call("PUT", f"backfills/{backfill['id']}/cancel", status=403)
    change = {"action": "delete", "entities": [{"dag_id": "closed", "dag_run_id": "r"}]}
    (error,) = outsider.call("PATCH", "dags/~/dagRuns", {"actions": [change]})["delete"]["errors"]
    assert error["status_code"] == 403
    paused = outsider.call("PATCH", "dags", {"is_paused": True}, dag_id_pattern="~")
    assert [dag["dag_id"] for dag in paused["dags"]] == ["decoy"]
    assert not admin.read("dags/closed")["is_paused"]


def test_access_control_holds_from_the_moment_the_file_is_parsed_and_can_merely_add(site):
    site.home.write("dag = DAG('d')")
    site.home.call("dags", "reserialize")
    viewer = site.start("api-server").as_("Viewer")
    viewer.read("dags/d")
    site.home.write("dag = DAG('d', access_control={'team': {'can_read'}})")
    site.home.call("dags", "reserialize")
    assert "access_control" in viewer.refusal("GET", "dags/d", 403)

    site.home.configure("api", access_control_restricts=False)
    with site.start("api-server").stranger(site.token_of("the-viewer")) as elsewhere:
        assert elsewhere.read("dags/d")["dag_id"] == "d"


def test_a_marker_cannot_clear_a_dag_that_is_not_the_callers_to_edit(site):
    site.home.write("""
        with DAG("open"):
            ExternalTaskMarker(task_id="m", external_dag_id="closed", external_task_id="t")
        with DAG("closed", access_control={"insider": {"can_edit"}}):
            EmptyOperator(task_id="t")
    """)
    site.home.call("dags", "reserialize")
    admin = site.start().as_("Admin")
    run, _ = (admin.run(name, logical_date="2024-01-01T00:00:00Z") for name in ("open", "closed"))
    assert "closed" in site.as_("User").refusal("POST", f"{run}/clear", 403, {"dry_run": False})
    assert site.as_("User", "insider").call("POST", f"{run}/clear", {})["total_entries"] == 2


def test_a_closed_dag_does_not_show_through_an_asset_or_a_file_that_it_shares(site):
    source = """
        for name, grants in {"open": None, "closed": {"insider": {"can_read"}}}.items():
            with DAG(name, access_control=grants):
                BashOperator(task_id="t", bash_command="true", outlets=[Asset("shared")])
    """
    site.home.write(source)
    site.home.call("dags", "reserialize")
    admin, viewer = site.start().as_("Admin"), site.as_("Viewer")
    for dag_id in ("open", "closed"):
        admin.run(dag_id)
    (event,), (asset,) = (
        viewer.read("assets/events")["asset_events"],
        viewer.read("assets")["assets"],
    )
    assert asset["last_asset_event"]["id"] == event["id"]

    site.home.write("raise ValueError(DAG, 'classified')")
    site.home.call("dags", "reserialize")
    why = "/api/tradewind/dags/open/why"
    assert "classified" in admin.get(why).text
    assert "import_error" in viewer.get(why).text
    assert "classified" not in viewer.get(why).text + viewer.get("/api/v2/importErrors").text
