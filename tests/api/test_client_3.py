"""Apache's own client for Airflow 3, against a real server on each kind of database."""

import json
from datetime import UTC, datetime

import airflow_client.client as c
import pytest
from airflow_client.client.exceptions import ApiException
from support.waiting import wait_for

DAY = [datetime(2024, 1, n, tzinfo=UTC) for n in range(1, 10)]


def test_the_client_drives_every_resource(own_site):
    own_site.add_user("ann", "Admin")
    with c.ApiClient(
        c.Configuration(own_site.url, access_token=own_site.token_of("ann"))
    ) as client:
        for drive in (dags, files, runs, tasks, repairs, approvals, assets, backfills, settings):
            drive(client)
        installation(client)


def status_of(call, *arguments, **options):
    with pytest.raises(ApiException) as refusal:
        call(*arguments, **options)
    return refusal.value.status


def await_end(client, dag_id, run_id):
    wait_for(lambda: c.DagRunApi(client).get_dag_run(dag_id, run_id).end_date)
    return c.DagRunApi(client).get_dag_run(dag_id, run_id)


def trigger(client, dag_id, run_id, **more):
    body = c.TriggerDAGRunPostBody(dag_run_id=run_id, **{"logical_date": None} | more)
    return c.DagRunApi(client).trigger_dag_run(dag_id, body)


def dags(client):
    api = c.DAGApi(client)
    page = api.get_dags(tags=["bank"], order_by=["-dag_id"], limit=1)
    assert ([dag.dag_id for dag in page.dags], page.total_entries) == (["failing"], 2)
    details = api.get_dag_details("etl")
    assert (details.dag_display_name, details.owners, details.doc_md) == (
        "Daily ETL",
        ["ops"],
        "# Loads",
    )
    assert details.params["size"]["value"] == 2
    assert api.get_dag_details("consumer").asset_expression["all"][0]["asset"]["name"] == "trades"
    assert not api.patch_dag("yearly", c.DAGPatchBody(is_paused=False), ["is_paused"]).is_paused
    assert wait_for(lambda: api.get_dag("yearly").next_dagrun_run_after).year == 2100
    paused = api.patch_dags(c.DAGPatchBody(is_paused=True), dag_id_pattern="ye%ly")
    assert [(dag.dag_id, dag.is_paused) for dag in paused.dags] == [("yearly", True)]
    assert api.get_dag_tags().tags == ["bank", "daily"]
    assert status_of(api.get_dag, "none") == 404
    by_id = {task.task_id: task for task in c.TaskApi(client).get_tasks("etl").tasks}
    assert by_id["double"].is_mapped and by_id["double"].downstream_task_ids == ["flaky"]
    assert c.TaskApi(client).get_task("etl", "say").class_ref["class_name"] == "BashOperator"


def files(client):
    assert "Daily ETL" in c.DagSourceApi(client).get_dag_source("etl").content
    (version,) = c.DagVersionApi(client).get_dag_versions("etl").dag_versions
    assert c.DagVersionApi(client).get_dag_version("etl", 1) == version
    (error,) = c.ImportErrorApi(client).get_import_errors().import_errors
    assert error.filename == "broken.py" and "nowhere" in error.stack_trace
    assert c.ImportErrorApi(client).get_import_error(error.import_error_id) == error
    (warning,) = c.DagWarningApi(client).list_dag_warnings(dag_id="yearly").dag_warnings
    assert warning.warning_type == "non-existent pool"


def runs(client):
    api = c.DagRunApi(client)
    made = trigger(client, "etl", "one", conf={"size": 3}, logical_date=DAY[0], note="mine")
    assert (made.triggering_user_name, made.triggered_by, made.note) == ("ann", "rest_api", "mine")
    assert status_of(trigger, client, "etl", "one") == 409
    assert status_of(trigger, client, "etl", "two", conf={"size": "big"}) == 400
    ended = await_end(client, "etl", "one")
    assert (ended.state, ended.conf, ended.logical_date) == ("success", {"size": 3}, DAY[0])
    trigger(client, "failing", "one")
    assert await_end(client, "failing", "one").state == "failed"
    found = api.get_dag_runs(
        "~", run_id_prefix_pattern="on", order_by=["-duration"], conf_contains="size"
    )
    assert [run.dag_id for run in found.dag_runs] == ["etl"]
    batch = c.DAGRunsBatchBody(dag_ids=["etl", "failing"], states=["failed"])
    assert [run.dag_id for run in api.get_list_dag_runs_batch("~", batch).dag_runs] == ["failing"]
    (stats,) = c.DagStatsApi(client).get_dag_stats(["etl"]).dags
    assert {each.state: each.count for each in stats.stats}["success"] == 1


def tasks(client):
    api, xcoms, run = c.TaskInstanceApi(client), c.XComApi(client), ("etl", "one")
    assert api.get_task_instances(*run).total_entries == 6
    mapped = api.get_mapped_task_instances(*run, "double", order_by=["-map_index"])
    assert [each.map_index for each in mapped.task_instances] == [2, 1, 0]
    assert api.get_mapped_task_instance(*run, "double", 1).state == "success"
    assert api.get_task_instance(*run, "say").rendered_fields["bash_command"] == "echo one"
    tries = api.get_task_instance_tries(*run, "flaky").task_instances
    assert [(each.try_number, each.state) for each in tries] == [(1, "failed"), (2, "success")]
    assert api.get_task_instance_try_details(*run, "flaky", 1).state == "failed"
    batch = c.TaskInstancesBatchBody(dag_ids=["failing"], state=["failed"])
    assert api.get_task_instances_batch("~", "~", batch).task_instances[0].task_id == "steps.bad"
    log = api.get_log(*run, "flaky", 1)
    assert "try 1" in [line.event for line in log.content.actual_instance]
    assert log.continuation_token is None

    def value(task_id, key, **more):
        return xcoms.get_xcom_entry("etl", task_id, "one", key, **more).actual_instance.value

    assert value("double", "return_value", map_index=2) == 4
    xcoms.create_xcom_entry("etl", "say", "one", c.XComCreateBody(key="k", value={"a": 1}))
    xcoms.update_xcom_entry("etl", "say", "one", "k", c.XComUpdateBody(value=[2]))
    assert value("say", "k") == [2]
    assert xcoms.get_xcom_entries("~", "~", "~", xcom_key="k").total_entries == 1
    xcoms.delete_xcom_entry("etl", "say", "one", "k")
    assert status_of(value, "say", "k") == 404


def repairs(client):
    api, of_runs, run = c.TaskInstanceApi(client), c.DagRunApi(client), ("failing", "one")
    foreseen = api.post_clear_task_instances("failing", c.ClearTaskInstancesBody())
    assert {each.task_id for each in foreseen.task_instances} == {"steps.bad", "last"}
    api.post_clear_task_instances("failing", c.ClearTaskInstancesBody(dry_run=False))
    await_end(client, *run)
    assert api.get_task_instance(*run, "steps.bad").try_number == 2
    body = c.PatchTaskInstanceBody(new_state="success", note="by hand")
    assert (
        api.patch_task_instance_dry_run(*run, "steps.bad", body).task_instances[0].state == "failed"
    )
    (marked,) = api.patch_task_instance(*run, "steps.bad", body).task_instances
    assert (marked.state, marked.note) == ("success", "by hand")
    assert await_end(client, *run).state == "success"
    of_runs.clear_dag_run(*run, c.DAGRunClearBody(dry_run=False))
    assert await_end(client, *run).state == "failed"
    assert of_runs.patch_dag_run(*run, c.DAGRunPatchBody(state="success")).state == "success"
    of_runs.delete_dag_run(*run)
    assert status_of(of_runs.get_dag_run, *run) == 404


def approvals(client):
    api = c.TaskInstanceApi(client)
    trigger(client, "asking", "one")
    (asked,) = wait_for(
        lambda: api.get_hitl_details("~", "~", state=["awaiting_input"]).hitl_details
    )
    assert (asked.subject, asked.options) == ("Pay?", ["Approve", "Reject"])
    body = c.UpdateHITLDetailPayload(chosen_options=["Approve"], params_input={"amount": 5})
    assert api.update_hitl_detail("asking", "one", "ask", -1, body).responded_by.name == "ann"
    assert await_end(client, "asking", "one").state == "success"
    assert api.get_hitl_detail("asking", "one", "ask", -1).params_input == {"amount": 5}
    assert status_of(api.update_hitl_detail, "asking", "one", "ask", -1, body) == 409


def assets(client):
    api = c.AssetApi(client)
    rates, trades = api.get_assets(order_by=["name"]).assets
    assert [each.dag_id for each in api.get_asset(trades.id).producing_tasks] == ["producer"]
    assert [alias.name for alias in api.get_asset_aliases().asset_aliases] == ["latest"]
    api.create_asset_event(c.CreateAssetEventsBody(asset_id=rates.id))
    assert api.get_dag_asset_queued_event("consumer", rates.id).asset_id == rates.id
    api.delete_dag_asset_queued_events("consumer")
    await_end(client, "producer", api.materialize_asset(trades.id).dag_run_id)
    assert [e.asset_id for e in api.get_dag_asset_queued_events("consumer").queued_events] == [
        trades.id
    ]
    event = api.create_asset_event(c.CreateAssetEventsBody(asset_id=rates.id, extra={"rows": 7}))
    (run,) = wait_for(lambda: c.DagRunApi(client).get_dag_runs("consumer").dag_runs)
    taken = c.DagRunApi(client).get_upstream_asset_events("consumer", run.dag_run_id).asset_events
    assert [each.name for each in taken] == ["trades", "rates"] and taken[1].id == event.id
    (found,) = api.get_asset_events(source_dag_id="producer").asset_events
    assert found.created_dagruns[0].run_id == run.dag_run_id


def backfills(client):
    api = c.BackfillApi(client)
    body = c.BackfillPostBody(dag_id="history", from_date=DAY[0], to_date=DAY[2], max_active_runs=2)
    assert [each.logical_date for each in api.create_backfill_dry_run(body).backfills] == DAY[:3]
    made = api.create_backfill(body)
    wait_for(lambda: api.get_backfill(made.id).completed_at)
    assert c.DagRunApi(client).get_dag_runs("history", run_type=["backfill"]).total_entries == 3
    assert api.create_backfill_dry_run(body).total_entries == 0
    held = api.create_backfill(
        c.BackfillPostBody(dag_id="holding", from_date=DAY[0], to_date=DAY[0])
    )
    assert api.pause_backfill(held.id).is_paused and not api.unpause_backfill(held.id).is_paused
    api.cancel_backfill(held.id)
    assert [each.id for each in api.list_backfills("history").backfills] == [made.id]
    c.DAGApi(client).delete_dag("history")
    assert c.DagRunApi(client).get_dag_runs("history").total_entries == 0


def settings(client):
    variables, connections, pools = (
        c.VariableApi(client),
        c.ConnectionApi(client),
        c.PoolApi(client),
    )
    variables.post_variable(c.VariableBody(key="a/b", value="1", description="first"))
    assert status_of(variables.post_variable, c.VariableBody(key="a/b", value="2")) == 409
    changed = variables.patch_variable("a/b", c.VariableBody(key="a/b", value="2"))
    assert (changed.value, changed.description) == ("2", "first")
    variables.delete_variable("a/b")
    assert variables.get_variables().total_entries == 0

    fields = {"connection_id": "db", "conn_type": "postgres"}
    connections.post_connection(c.ConnectionBody(**fields, password="hunter22", schema="s"))
    changed = connections.patch_connection("db", c.ConnectionBody(**fields, port=5), ["port"])
    assert (changed.port, changed.password, changed.var_schema) == (5, "***", "s")
    assert status_of(connections.test_connection, c.ConnectionBody(**fields)) == 403
    connections.delete_connection("db")
    assert connections.get_connections().total_entries == 0

    assert pools.post_pool(c.PoolBody(name="spark", slots=2)).open_slots == 2
    assert pools.patch_pool("spark", c.PoolPatchBody(slots=3), ["slots"]).slots == 3
    pools.delete_pool("spark")
    assert [pool.name for pool in pools.get_pools().pools] == ["default_pool"]


def installation(client):
    api = c.EventLogApi(client)
    entries = api.get_event_logs(owner="ann", limit=100).event_logs
    assert {
        "trigger_run",
        "clear_tasks",
        "answer_prompt",
        "set_xcom",
        "set_variable",
        "delete_pool",
    } <= {e.event for e in entries}
    assert json.loads(api.get_event_log(entries[0].event_log_id).extra)["via"] == "rest_api"
    wait_for(lambda: c.MonitorApi(client).get_health().scheduler.status == "healthy")
    assert c.VersionApi(client).get_version().version.startswith("3.3")
