import pytest

HEAD = "from airflow.sdk import DAG, task\n"


def test_a_file_loads_and_only_the_task_that_uses_the_name_fails(bench):
    dag = bench.load(
        HEAD + "from airflow.models import DagPickle, Log\n"
        "class Own(Log): ...\n"
        "def check(model: DagPickle | None): return isinstance(model, DagPickle)\n"
        "with DAG('d'):\n"
        "    task(task_id='fine')(lambda: check(1))()\n"
        "    task(task_id='uses', retries=3)(lambda: DagPickle.id)()\n"
    ).dags["d"]
    assert bench.value(dag, "fine") is False
    report = bench.run(dag, "uses")
    assert report.outcome == "failed_for_good"
    assert "DagPickle is not supported by Tradewind. Use DagModel" in report.error


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "from airflow.operators.subdag import SubDagOperator as S\nS(task_id='part')",
            "SubDagOperator (task 'part') is not supported by Tradewind. Create the sub-DAG's",
        ),
        ("from airflow.sdk import DeadlineReference as R\nR.TYPES", "no custom references"),
        ("from airflow.sdk import deadline_reference as d\nd()", "no custom references"),
        ("from airflow.hooks.postgres_hook import X", "Run: tradewind providers install postgres"),
        ("from airflow.hooks import MsSqlHook", "providers install microsoft-mssql"),
        ("from airflow.contrib.operators.mysql_to_gcs import X", "providers install google"),
        ("from airflow.contrib.operators.spark_sql_operator import X", "install apache-spark"),
        ("from airflow.kubernetes.secret import Secret", "providers install cncf-kubernetes"),
        ("from airflow.providers.dbt.cloud.hooks.dbt import X", "providers install dbt-cloud"),
        ("import airflow.providers.apache.spark.hooks.livy", "providers install apache-spark"),
        (
            "from airflow.contrib.operators.spark_submit_operator import SparkSubmitHook",
            "is in the provider apache.spark. Run: tradewind providers install apache-spark",
        ),
        ("from airflow.providers import SSHHook", "airflow.providers has no 'SSHHook'"),
        ("from airflow.providers import ssh", "Run: tradewind providers install ssh"),
        ("from airflow.providers.apache import hive", "providers install apache-hive"),
        ("from airflow.sdk import task\ntask.docker", "providers install docker"),
    ],
)
def test_the_import_problem_says_what_to_do(bench, source, message):
    (problem,) = bench.load(source).problems
    assert message in problem.message
