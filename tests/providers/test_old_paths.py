from pkgutil import resolve_name

import pytest
from support.waiting import wait_for

from tradewind import DAG

MOVES = """
hooks.postgres_hook:PostgresHook postgres.hooks.postgres:PostgresHook
hooks:PostgresHook postgres.hooks.postgres:PostgresHook
hooks.dbapi_hook:DbApiHook common.sql.hooks.sql:DbApiHook
operators.check_operator:CheckOperator common.sql.operators.sql:SQLCheckOperator
operators.sensors:HttpSensor http.sensors.http:HttpSensor
operators.s3_to_redshift_operator:S3ToRedshiftTransfer amazon.aws.transfers.s3_to_redshift:S3ToRedshiftOperator
contrib.hooks.aws_hook:AwsHook amazon.aws.hooks.base_aws:AwsBaseHook
contrib.hooks.aws_sqs_hook:SQSHook amazon.aws.hooks.sqs:SqsHook
contrib.operators.aws_athena_operator:AWSAthenaOperator amazon.aws.operators.athena:AthenaOperator
contrib.operators.gcs_to_s3:GoogleCloudStorageToS3Operator amazon.aws.transfers.gcs_to_s3:GCSToS3Operator
contrib.operators.dataproc_operator:DataprocClusterCreateOperator google.cloud.operators.dataproc:DataprocCreateClusterOperator
kubernetes.secret:Secret cncf.kubernetes.secret:Secret
providers.amazon.aws.sensors.s3_key:S3KeySensor amazon.aws.sensors.s3:S3KeySensor
providers.snowflake.hooks.snowflake_sql_api:SnowflakeSqlApiHook snowflake.hooks.sql_api:SnowflakeSqlApiHook
"""  # noqa: E501


@pytest.mark.parametrize(("old", "present"), [*map(str.split, MOVES.strip().splitlines())])
def test_an_old_path_gives_the_present_class(old, present):
    assert resolve_name(f"airflow.{old}") is resolve_name(f"airflow.providers.{present}")


def test_a_dropped_class_is_one_class_under_all_its_paths():
    from airflow.operators.postgres_operator import PostgresOperator as Oldest
    from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
    from airflow.providers.postgres.operators.postgres import PostgresOperator

    assert Oldest is PostgresOperator
    assert issubclass(PostgresOperator, SQLExecuteQueryOperator)


def test_old_arguments_come_from_the_call_or_from_default_args():
    from airflow.providers.postgres.operators.postgres import PostgresOperator

    class Own(PostgresOperator):
        template_fields = ("sql", "postgres_conn_id")

    assert PostgresOperator(task_id="t", sql="").conn_id == "postgres_default"
    with DAG("d", default_args={"postgres_conn_id": "shared"}):
        assert Own(task_id="a", sql="").conn_id == "shared"
        assert Own(task_id="b", sql="", conn_id="new").conn_id == "new"
        templated = Own(task_id="c", sql="", postgres_conn_id="{{ 'ow' }}n")
    templated.render_template_fields({})
    assert templated.conn_id == templated.postgres_conn_id == "own"


def test_the_session_of_snowflake_goes_to_its_hook():
    from airflow.providers.snowflake.operators.snowflake import SnowflakeOperator

    task = SnowflakeOperator(task_id="t", sql="", warehouse="big", database="sales", role=None)
    assert task.conn_id == "snowflake_default"
    assert task.hook_params == {"warehouse": "big", "database": "sales"}


def test_two_old_arguments_that_became_one_must_agree():
    from airflow.contrib.operators.gcs_to_bq import GoogleCloudStorageToBigQueryOperator as Load

    given = {"bucket": "b", "source_objects": [], "destination_project_dataset_table": "d.t"}
    given |= {"task_id": "t", "bigquery_conn_id": "one"}
    assert Load(**given, google_cloud_storage_conn_id="one").gcp_conn_id == "one"
    with pytest.raises(TypeError, match="Give only gcp_conn_id"):
        Load(**given, google_cloud_storage_conn_id="other")


def test_an_argument_with_no_successor_is_refused():
    from airflow.operators.postgres_operator import PostgresOperator

    with pytest.raises(TypeError, match="takes no argument 'runtime_parameters'"):
        PostgresOperator(task_id="t", sql="", runtime_parameters={})


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "from airflow.contrib.operators.bigquery_operator import BigQueryOperator",
            "the provider google has no class 'BigQueryOperator'. Import its successor",
        ),
        ("import airflow.providers.http.nonsense", "release of the provider http has no airflow."),
        ("import airflow.providers.oracle.hooks.oracle", "Run: tradewind providers install oracle"),
        ("import airflow.providers.sqlite.operators.sqlite", "tradewind providers install sqlite"),
        ("import airflow.providers.apache.hive.hooks", "tradewind providers install apache-hive"),
    ],
)
def test_what_is_missing_is_named(sqlite_home, source, message):
    sqlite_home.write(source + "\nfrom airflow import DAG", prelude="")
    sqlite_home.start()
    (error,) = wait_for(lambda: sqlite_home.rows("dags", "list-import-errors"))
    assert message in str(error["error"])
