import json

import boto3
import pytest
from moto.server import ThreadedMotoServer


@pytest.fixture
def s3(site):
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    extra = {
        "endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "region_name": "us-east-1",
    }
    site.connect("aws_default", conn_type="aws", login="dummy", password="dummy-key", extra=extra)
    site.home.env["AWS_ENDPOINT_URL"] = extra["endpoint_url"]
    yield boto3.client("s3", **extra)
    server.stop()


def test_s3_operators_and_a_transfer_from_sql(site, s3, warehouse):
    reported = site.succeed("""
        from airflow.hooks.S3_hook import S3Hook
        from airflow.providers.amazon.aws.operators.s3 import *
        from airflow.providers.amazon.aws.transfers.sql_to_s3 import SqlToS3Operator

        with DAG("d"):
            listed = S3ListOperator(task_id="list", bucket="lake")
            read = task(task_id="read")(lambda: S3Hook().read_key("b/d", "lake"))()
            chain(
                S3CreateBucketOperator(task_id="bucket", bucket_name="lake"),
                S3CreateObjectOperator(task_id="put", s3_key="s3://lake/a", data="{{dag.dag_id}}"),
                S3CopyObjectOperator(
                    task_id="copy", source_bucket_key="s3://lake/a", dest_bucket_key="s3://lake/b/d"
                ),
                S3DeleteObjectsOperator(task_id="delete", bucket="lake", keys="a"),
                SqlToS3Operator(
                    task_id="export", sql_conn_id="postgres_default", query="SELECT 7 AS n",
                    s3_bucket="lake", s3_key="n.csv", pd_kwargs={"index": False},
                ),
                [listed, read],
            )
            report([listed.output, read])
    """)
    assert reported == [["b/d", "n.csv"], "d"]
    assert s3.get_object(Bucket="lake", Key="n.csv")["Body"].read() == b"n\n7\n"


@pytest.mark.parametrize(
    ("options", "state"),
    [("deferrable=True", "deferred"), ("mode='reschedule'", "up_for_reschedule")],
)
def test_the_providers_key_sensor_waits_without_a_slot(site, s3, options, state):
    s3.create_bucket(Bucket=(bucket := state.replace("_", "-")))
    run = site.start(f"""
        from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
        with DAG("d"):
            S3KeySensor(task_id="wait", bucket_key="s3://{bucket}/done", poke_interval=1, {options})
    """)
    run.await_state("wait", state)
    s3.put_object(Bucket=bucket, Key="done", Body=b"1")
    site.finish()


def test_a_deferred_sqs_sensor_gets_what_is_published(site, s3):
    sqs = boto3.client("sqs", endpoint_url=s3.meta.endpoint_url, region_name="us-east-1")
    site.home.env["QUEUE"] = sqs.create_queue(QueueName="orders")["QueueUrl"]
    reported = site.succeed("""
        import os
        from airflow.providers.amazon.aws.operators.sqs import SqsPublishOperator
        from airflow.providers.amazon.aws.sensors.sqs import SqsSensor

        with DAG("d", default_args={"sqs_queue": os.environ["QUEUE"]}):
            wait = SqsSensor(task_id="wait", deferrable=True, poke_interval=1)
            SqsPublishOperator(task_id="send", message_content="ready") >> wait
            report(wait.output["messages"])
    """)
    assert [message["Body"] for message in reported] == ["ready"]


def test_a_variable_comes_from_secrets_manager(site, s3):
    address = {"endpoint_url": s3.meta.endpoint_url, "region_name": "us-east-1"}
    manager = boto3.client("secretsmanager", **address)
    manager.create_secret(Name="airflow/variables/branch", SecretString="north")
    site.home.configure(
        "secrets",
        backend="airflow.providers.amazon.aws.secrets.secrets_manager.SecretsManagerBackend",
        backend_kwargs=json.dumps(address),
    )
    assert site.succeed('with DAG("d"): report("{{ var.value.branch }}")') == "north"
