import json
import sys
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from dateutil.relativedelta import relativedelta

from tradewind import DAG, chain, task
from tradewind.loader import describe
from tradewind.model.schedule import CronInterval, CronTrigger, DeltaInterval, Never
from tradewind.operators import EmptyOperator

OLD, NEW = "from airflow import DAG", "from airflow.sdk import DAG"
MONTH, PARIS = relativedelta(months=1), ZoneInfo("Europe/Paris")


def file_with(imports, arguments="schedule='0 2 * * *'"):
    dag = f"DAG('d', start_date=datetime(2024, 1, 1), {arguments})"
    return f"from datetime import datetime\n{imports}\nd = {dag}"


def step(task_id, **options):
    return EmptyOperator(task_id=task_id, **options)


def by_id(dag, field):
    return {task.task_id: getattr(task, field) for task in describe(dag).tasks}


@pytest.mark.parametrize(
    ("imports", "arguments", "rules", "guessed", "schedule", "catchup"),
    [
        (OLD, "schedule='@daily'", 2, True, CronInterval, True),
        (NEW, "schedule='@daily'", 3, True, CronTrigger, False),
        (OLD, "", 2, True, DeltaInterval, True),
        (NEW, "", 3, True, Never, False),
        (OLD, "schedule='@daily', airflow_rules=3", 3, False, CronTrigger, False),
        (NEW, "schedule='@daily', airflow_rules=2", 2, False, CronInterval, True),
    ],
)
def test_the_rule_set_decides_the_schedule(
    bench, imports, arguments, rules, guessed, schedule, catchup
):
    spec = bench.spec(file_with(imports, arguments))
    assert (spec.rules, spec.rules_guessed) == (rules, guessed)
    assert (type(spec.schedule), spec.restriction.catchup) == (schedule, catchup)


def test_a_stated_rule_set_comes_before_airflows_switches_and_says_so(bench, monkeypatch):
    monkeypatch.setenv("AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT", "False")
    assert not bench.spec(file_with(OLD)).restriction.catchup
    monkeypatch.setenv("TRADEWIND__CORE__AIRFLOW_RULES", "2")
    spec = bench.spec(file_with(NEW))
    assert spec.restriction.catchup
    assert "catchup_by_default has no effect" in spec.warnings[0]


def test_tidying_an_import_does_not_move_a_pinned_schedule(bench):
    bench.pinned = {"d": 2}
    spec = bench.spec(file_with(NEW))
    assert (spec.rules, type(spec.schedule)) == (2, CronInterval)
    assert "keeps rule set 2" in spec.warnings[0]


@pytest.mark.parametrize(
    ("imports", "arguments", "warned"),
    [
        (OLD, "schedule='@daily', catchup=False", True),
        (OLD, "", True),
        (OLD, "schedule=None", False),
        (OLD, "schedule='@once'", False),
        (OLD, "schedule_interval='@daily'", False),
        (OLD + "\nfrom airflow.utils.dates import days_ago", "schedule='@daily'", False),
        (OLD + "\nimport airflow.operators.bash_operator", "schedule='@daily'", False),
        (NEW, "schedule='@daily'", False),
    ],
)
def test_a_guess_is_warned_of_only_where_it_changes_a_date(bench, imports, arguments, warned):
    warnings = bench.spec(file_with(imports, arguments)).warnings
    assert [("is a guess" in warning) for warning in warnings] == [True] * warned


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ({"default_args": {"schedule_interval": "@daily"}}, "schedule_interval in default_args"),
        ({"sla_miss_callback": print}, "sla_miss_callback is never called"),
        ({"default_args": {"run_as_user": "etl"}}, "no effect on a, b, c and 2 more"),
        ({"default_args": {"executor_config": {"a": 1}}}, "only KubernetesExecutor reads it"),
        ({"default_args": {"queue": "gpu"}}, "queue has no effect"),
    ],
)
def test_an_argument_that_has_no_effect_gets_one_warning(bench, arguments, name):
    with DAG("d", **arguments) as dag:
        chain(*map(step, "abcde"))
    (warning,) = describe(dag).warnings
    assert name in warning


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ({"default_args": {"retires": 3, "aws_conn_id": "x"}}, "Did you mean 'retries'?"),
        ({"default_args": {"depend_on_past": True}}, "Did you mean 'depends_on_past'?"),
        ({"default_args": {"max_active_tis_per_dag": 0}}, "In task a, max_active_tis_per_dag is 0"),
        ({"default_args": {"on_failure_callback": "alert"}}, "cannot be called"),
        ({"max_active_runs": 0}, "max_active_runs is 0"),
        ({"catchup": "False"}, "counts as True"),
        ({"end_date": datetime(2023, 1, 1)}, "end_date is before start_date"),
        ({"start_date": datetime(2024, 1, 31), "schedule": MONTH}, "will drift"),
        ({"start_date": datetime(2024, 3, 1, tzinfo=PARIS), "schedule": MONTH}, "day 29"),
    ],
)
def test_a_likely_slip_gets_one_warning(bench, arguments, says):
    with DAG("d", **{"schedule": "@daily", "start_date": datetime(2024, 1, 1)} | arguments) as dag:
        chain(*map(step, "abc"))
    (warning,) = describe(dag).warnings
    assert says in warning


def test_a_start_date_that_moves_gets_a_warning_only_if_there_is_a_schedule(bench):
    now = (datetime.now(UTC) - timedelta(seconds=1)).replace(microsecond=1)
    assert "Give a fixed date" in describe(DAG("d", schedule="@daily", start_date=now)).warnings[0]
    assert describe(DAG("d", start_date=now)).warnings == ()


def test_the_longest_timedelta_can_be_added_to_a_date(bench):
    with DAG("d", dagrun_timeout=timedelta.max) as dag:
        step("a", retry_delay=timedelta.max)
    spec = describe(dag)
    for seconds in (spec.dagrun_timeout, spec.tasks[0].retry_delay):
        assert (datetime(2024, 1, 1) + timedelta(seconds=seconds)).year > 2100


def test_a_task_says_whom_to_mail_and_when(bench, monkeypatch):
    monkeypatch.setenv("AIRFLOW__EMAIL__DEFAULT_EMAIL_ON_RETRY", "False")
    with DAG("d", default_args={"email": 'a@x.invalid; "B, C" <b@x.invalid>,'}) as dag:
        step("a")
        step("b", email=[None, "c@x.invalid"], email_on_failure=False, email_on_retry=True)
    spec = describe(dag)
    assert [(t.emails, t.email_on_failure, t.email_on_retry) for t in spec.tasks] == [
        (("a@x.invalid", '"B, C" <b@x.invalid>'), True, False),
        (("c@x.invalid",), False, True),
    ]
    assert spec.warnings == ()


def test_priority_counts_each_relative_once(bench):
    with DAG("d") as dag:
        top, bottom = step("top"), step("bottom", priority_weight=10, weight_rule="upstream")
        top >> [step("left", weight_rule="absolute"), step("right", priority_weight=3)] >> bottom
    assert by_id(dag, "priority") == {"top": 15, "left": 1, "right": 13, "bottom": 15}
    assert by_id(dag, "priority") == {t.task_id: t.priority_weight_total for t in dag.tasks}


def test_a_setup_binds_the_tasks_up_to_its_teardown(bench):
    with DAG("d") as dag:
        create = step("create")
        drop = step("drop").as_teardown(setups=create)
        chain(create, step("first"), step("second"), drop, step("after"))
    assert {name for name, setups in by_id(dag, "indirect_setups").items() if setups} == {"second"}
    assert by_id(dag, "teardown_scope")["drop"] == ("first",)


def test_only_a_task_that_would_do_nothing_is_empty(bench):
    class Busy(EmptyOperator):
        def execute(self, context):
            print("working")

    with DAG("d") as dag:
        step("plain"), step("noisy", on_success_callback=print), Busy(task_id="busy")
    assert by_id(dag, "is_empty") == {"plain": True, "noisy": False, "busy": False}


def test_the_dates_of_the_tasks_bound_the_schedule(bench):
    first, second, last = (datetime(2024, month, 1, tzinfo=UTC) for month in (1, 2, 3))
    with DAG("d", schedule="@daily") as dag:
        step("a", start_date=first, end_date=second), step("b", start_date=second, end_date=last)
        assert describe(dag).restriction.latest == last
        step("endless")
    restriction = describe(dag).restriction
    assert (restriction.earliest, restriction.latest) == (first, None)


def test_a_task_knows_its_line_and_its_retry_rule(bench):
    spec = bench.spec("""
        from tradewind import DAG, task
        with DAG("d"):
            task(print, retries=2, retry_delay=7, retry_exponential_backoff=True)()
    """)
    (only,) = spec.tasks
    assert (spec.line, only.line, only.operator) == (2, 3, "@task")
    assert (only.retries, only.retry_delay, only.retry_backoff) == (2, 7, 2)


def test_a_doc_md_that_names_a_file_is_read_from_it(bench, tmp_path):
    (tmp_path / "about.md").write_text("# Órdenes")

    def doc_of(given):
        return bench.spec(f"from tradewind import DAG\ndag = DAG('d', doc_md={given!r})").doc_md

    assert doc_of("about.md") == doc_of(str(tmp_path / "about.md")) == "# Órdenes"
    for prose in "missing.md", "Long. " * 99 + "See README.md":
        assert doc_of(prose) == prose


def test_a_param_keeps_its_description(bench):
    spec = bench.spec("""
        from tradewind import DAG, Param
        dag = DAG("d", params={"n": Param(1, description="How many", type="integer"), "plain": 2})
    """)
    assert json.loads(spec.params) == {
        "n": {"schema": {"type": "integer"}, "description": "How many", "value": 1},
        "plain": {"schema": {}, "value": 2},
    }


def test_endless_retries_are_as_many_as_the_database_can_count():
    with DAG("d") as dag:
        task(print, retries=sys.maxsize)()

    assert 10**6 < describe(dag).tasks[0].retries < 2**31 - 10**6
