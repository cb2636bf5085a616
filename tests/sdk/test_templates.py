import json
from pathlib import Path

import jinja2
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sdk.bench import a_run

from tradewind import DAG, Param, literal, task
from tradewind.operators import BashOperator, EmptyOperator
from tradewind.sdk.execution import render_fields

AIRFLOW = json.loads((Path(__file__).parents[1] / "golden" / "defaults.json").read_text())


@task
def echo(value):
    return value


def rendering(value, **options):
    with DAG("d", **{"schedule": "@daily", "catchup": False} | options) as dag:
        echo(value)
    return dag


@pytest.mark.parametrize(
    ("rules", "run", "recorded"),
    [
        (2, a_run(), "context_keys"),
        (3, a_run(), "context_keys"),
        (3, a_run(logical_date=None), "context_keys_without_logical_date"),
    ],
)
def test_the_context_has_the_keys_that_airflow_gives(bench, rules, run, recorded):
    with DAG("d", airflow_rules=rules) as dag:
        task(lambda **context: sorted(context), task_id="t")()
    expected = {*AIRFLOW[f"airflow{rules}"][recorded], "templates_dict"}
    expected |= {"task_state_store", "triggering_asset_events"}  # which rule set 2 gets as well
    assert set(bench.value(dag, "t", run=run)) == expected


def test_a_scheduled_run_on_rule_set_2_knows_its_neighbours(bench):
    dag = rendering("{{ prev_ds }} {{ execution_date | ds }} {{ next_ds }}", airflow_rules=2)
    assert bench.value(dag, "echo") == "2024-03-04 2024-03-05 2024-03-06"


def test_a_name_that_rule_set_3_lacks_fails_with_its_replacement(bench):
    assert "Use logical_date" in bench.run(rendering("{{ execution_date }}"), "echo").error


def test_a_date_in_a_run_that_has_none_fails_with_the_reason(bench):
    report = bench.run(rendering("{{ ds }}"), "echo", run=a_run(logical_date=None))
    assert "no logical date" in report.error


def test_a_function_that_mentions_history_gets_a_real_none(bench):
    with DAG("d") as dag:
        task(lambda **context: context["prev_start_date_success"] is None, task_id="t")()
    assert bench.value(dag, "t") is True


@given(text=st.text("a1 []'\n\r}"), native=st.booleans())
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
def test_plain_text_comes_out_as_jinja_would_render_it(bench, text, native):
    step = EmptyOperator(task_id="t", dag=DAG("d", render_template_as_native_obj=native))
    assert step.render_template(text, {}) == step.get_template_env().from_string(text).render()


def test_native_rendering_gives_values_and_still_refuses_unknown_names(bench):
    dag = rendering(["{{ [1, 2] }}", "{{ ds }}"], render_template_as_native_obj=True)
    assert bench.value(dag, "echo") == [[1, 2], "2024-03-05"]
    dag = rendering("{{ nonsense }}", render_template_as_native_obj=True)
    assert "'nonsense' is undefined" in bench.run(dag, "echo").error


def test_literals_and_the_outputs_of_tasks_are_never_rendered(bench):
    with DAG("d") as dag:
        echo([literal("{{ ds }}"), EmptyOperator(task_id="source").output])
    bench.push("source", "{{ 6 * 7 }}")
    assert bench.value(dag, "echo") == ["{{ ds }}", "{{ 6 * 7 }}"]


def test_a_template_file_is_found_on_the_search_path_or_missed_by_name(bench):
    (bench.folder / "job.sh").write_text("echo {{ ds | loud }} {{ team }}")
    options = {"user_defined_macros": {"team": "x"}, "user_defined_filters": {"loud": "{}!".format}}
    with DAG("d", template_searchpath=bench.folder, **options) as dag:
        BashOperator(task_id="found", bash_command="job.sh")
        BashOperator(task_id="missing", bash_command="bash /opt/job.sh")
    assert render_fields(dag, bench.launch(dag, "found"))["bash_command"] == "echo 2024-03-05! x"
    assert "end it with a space" in bench.run(dag, "missing").error


def test_conf_overrides_params_and_must_suit_them(bench):
    dag = rendering("{{ params.n }}", params={"n": Param(1, type="integer")})
    assert bench.value(dag, "echo", run=a_run(conf={"n": 2})) == "2"
    assert "Param 'n' is not valid" in bench.run(dag, "echo", run=a_run(conf={"n": "x"})).error


def test_history_is_none_in_a_template_that_a_function_renders_with_its_context(bench):
    text = "{{ prev_start_date_success is none }} {{ prev_start_date_success | ds }}"
    with DAG("d") as dag:
        task(lambda **context: context["task"].render_template(text, context), task_id="t")()
    assert bench.value(dag, "t") == "True None"


@pytest.mark.parametrize(
    ("rules", "pattern", "expected"),
    [
        (2, "%Y%m%d", "20240305"),
        (2, "YYYYMMDD", "20240305"),
        (2, "%YYYY-MM%", "%2024-03%"),
        (3, "%Y", "%2024"),
    ],
)
def test_a_date_takes_strftime_codes_on_rule_set_2(bench, rules, pattern, expected):
    dag = rendering(f"{{{{ logical_date.format({pattern!r}) }}}}", airflow_rules=rules)
    assert bench.value(dag, "echo") == expected


def test_a_missing_item_of_conf_fails_with_the_argument_that_allows_it(bench):
    text = "<{{ dag_run.conf.days }}>"
    assert "template_undefined=jinja2.Undefined" in bench.run(rendering(text), "echo").error
    assert bench.value(rendering(text, template_undefined=jinja2.Undefined), "echo") == "<>"
