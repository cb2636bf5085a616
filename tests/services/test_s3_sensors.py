"""The S3 sensors in a real installation, against moto."""

import os

import pytest
from support.s3 import s3, s3_server  # noqa: F401
from support.waiting import wait_for

# The figure in docs/s3.md is this test with more sensors.
SENSORS = int(os.environ.get("S3_SENSORS", 30))


@pytest.fixture
def landing(sqlite_home, s3):  # noqa: F811
    sqlite_home.env |= s3.environment | {"BUCKET": s3.bucket}
    return sqlite_home, s3


def test_sensors_hold_no_slot_say_what_they_wait_for_and_push_their_keys(landing):
    home, store = landing
    home.configure("core", parallelism=1)
    home.write("""
        from airflow.operators.sensors import S3KeySensor
        from airflow.sensors.s3_prefix_sensor import S3PrefixSensor
        assert "boto3" not in sys.modules
        def is_whole(files, **context):
            note("checked")
            return files[0]["Size"] > 1
        usual = {"poke_interval": 0.3, "bucket_name": os.environ["BUCKET"]}
        with DAG("d", default_args=usual | {"on_execute_callback": lambda c: note("began")}):
            sensors = [
                S3KeySensor(task_id="poke", bucket_key=["in/{{ ds }}.csv", "flags/done"]),
                S3KeySensor(task_id="re", bucket_key="in/2", use_regex=True, mode="reschedule"),
                S3PrefixSensor(task_id="prefix", prefix="flags"),
                S3KeySensor(task_id="checked", bucket_key="part", check_fn=is_whole),
            ]
        with DAG("open", default_args=usual):
            opened = S3KeySensor(task_id="t", bucket_key="part", check_fn=is_whole, deferrable=True)
            task(lambda keys: note("open", keys=keys), task_id="use")(opened.output)
        with sensors[0].dag:
            task(lambda keys: note("keys", keys=keys), task_id="use")([s.output for s in sensors])
    """)
    home.start()
    run, other = home.trigger("d", "-l", "2024-03-05"), home.trigger("open")
    for name in ("poke", "re", "prefix", "checked"):
        run.await_state(name, "deferred")
    store.put("in/2024-03-05.csv", "part")
    wait_for(lambda: run.log("poke").endswith(f"Waiting for s3://{store.bucket}/flags/done.\n"))
    assert f"s3://{store.bucket}/flags/done" in home.call("why", "d", run.run_id).stdout
    home.await_note("checked", 4)
    store.refuse = lambda request: (503, "SlowDown", "")
    wait_for(lambda: "SlowDown" in run.log("prefix").splitlines()[-1])
    store.refuse = lambda request: None
    store.put("flags/done", "part", body=b"whole")

    assert (run.await_end(), other.await_end()) == ("success", "success")
    day = "in/2024-03-05.csv"
    assert home.await_note("keys")["keys"] == [[day, "flags/done"], [day], ["flags/"], ["part"]]
    assert home.await_note("open")["keys"] == ["part"]
    assert len(home.notes("began")) == 5
    assert {request.query["prefix"] for request in store.requests} == {"", "in/", "flags/"}


def test_each_way_to_fail_is_told_apart(landing):
    home, store = landing
    home.env["AIRFLOW_CONN_OUTSIDER"] = store.connection("outsider")
    store.refuse = lambda r: r.access_key == "outsider" and (403, "AccessDenied", "s3:GetObject")
    store.put("here")
    home.write("""
        usual = {"poke_interval": 0.2, "bucket_name": os.environ["BUCKET"], "bucket_key": "here"}
        with DAG("d", default_args=usual):
            S3KeySensor(task_id="denied", aws_conn_id="outsider")
            S3KeySensor(task_id="bucket", bucket_name="no-such", deferrable=True)
            S3KeySensor(task_id="lenient", bucket_name="no-such", never_fail=True)
            S3KeySensor(task_id="late", bucket_key="late", timeout=0, soft_fail=True)
            S3KeySensor(task_id="hasty", timeout=0)
            # The triggerer's credentials would find the key.
            become = lambda context: os.environ.update(AWS_ACCESS_KEY_ID="outsider")
            S3KeySensor(task_id="own_keys", aws_conn_id=None, pre_execute=become)
    """)
    home.start()
    run = home.trigger()
    run.await_end()
    assert {name: (task.error or task.state).split(":")[0] for name, task in run.tasks.items()} == {
        "denied": "S3AccessDenied",
        "bucket": "S3BucketNotFound",
        "lenient": "skipped",
        "late": "skipped",
        "hasty": "success",
        "own_keys": "S3AccessDenied",
    }


def test_many_sensors_cost_one_listing_an_interval_from_first_poke_to_last(landing):
    home, store = landing
    interval = 1 if SENSORS < 100 else 5
    home.write(f"""
        with DAG("d", default_args={{"poke_interval": {interval}}}):
            for n in range({SENSORS}):
                S3KeySensor(task_id=f"t{{n}}", bucket_key=f"s3://{store.bucket}/in/{{n}}.csv")
    """)
    home.start()
    run = home.trigger()
    wait_for(lambda: set(run.states.values()) == {"deferred"})
    store.await_listings(1)
    store.put(*(f"in/{n}.csv" for n in range(SENSORS)))
    assert run.await_end() == "success"

    seconds = store.requests[-1].at - store.requests[0].at
    print(f"{SENSORS} sensors: {len(store.requests)} requests in {seconds:.1f} s")
    assert store.requests == store.listings
    assert len(store.requests) <= 2 + seconds / interval


@pytest.mark.parametrize("command", [("dags", "test", "d"), ("tasks", "test", "d", "t")])
def test_a_sensor_can_be_tried_with_no_service_running(landing, command):
    home, store = landing
    store.put("here")
    home.write(
        f"""with DAG("d"): S3KeySensor(task_id="t", bucket_key="s3://{store.bucket}/here")"""
    )
    done = home.call(*command)
    assert f"Found s3://{store.bucket}/here." in done.stdout + done.stderr
    assert len(store.requests) == 1
