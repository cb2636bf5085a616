"""Runs that data calls for, and timetables of the user's own."""

from datetime import UTC, datetime

from support.waiting import wait_for


def test_a_consumer_gets_the_events_of_its_producers_with_their_extras(home):
    home.write("""
        trades, rates = Asset("trades", "s3://lake/trades/"), Asset("s3://lake/rates")
        with DAG("first"):
            @task(outlets=[trades])
            def write(asset_state_store):
                asset_state_store.set("watermark", 41)
                yield Metadata(trades, {"rows": 3})
                return "its xcom"
            write()
        with DAG("second"):
            @task(outlets=[AssetAlias("daily")])
            def publish(outlet_events):
                outlet_events[AssetAlias("daily")].add(rates, extra={"day": 5})
            publish()
        with DAG("d", schedule=Asset.ref(name="trades") & rates):
            @task(inlets=[trades])
            def read(triggering_asset_events, inlet_events, asset_state_store, dag_run):
                latest, events = inlet_events[trades][-1], triggering_asset_events.items()
                note(
                    "read",
                    extras={a.name: [e.extra for e in es] for a, es in events},
                    source=[latest.source_dag_id, latest.source_task_instance.xcom_pull("write")],
                    watermark=asset_state_store[trades].get("watermark"),
                    run=[dag_run.run_type, dag_run.logical_date],
                )
            read()
        with DAG("by_alias", schedule=[AssetAlias("daily")]):
            EmptyOperator(task_id="t")
    """)
    home.start()
    for _ in range(2):
        home.trigger("first").await_end()
    assert home.runs() == []
    home.trigger("second")

    read = home.await_note("read")
    assert read["extras"] == {"trades": [{"rows": 3}] * 2, "s3://lake/rates": [{"day": 5}]}
    assert (read["source"], read["watermark"]) == (["first", "its xcom"], 41)
    assert read["run"] == ["asset_triggered", None]
    assert len(home.runs("by_alias")) == 1
    listed = {row["name"]: row for row in home.rows("assets", "list")}
    assert (listed["trades"]["uri"], listed["trades"]["awaited_by"]) == ("s3://lake/trades", ["d"])


def test_each_of_a_burst_of_events_goes_to_exactly_one_run(home):
    home.write("""
        from airflow import DAG, Dataset
        data = Dataset("s3://lake/data")
        with DAG("producer", schedule=None):
            @task(outlets=[data])
            def emit(n, outlet_events):
                outlet_events[data].extra = {"n": n}
            emit.expand(n=list(range(100)))
        with DAG("d", schedule=[data], max_active_runs=1, start_date=datetime(2024, 1, 1)):
            @task
            def consume(triggering_dataset_events, run_id):
                events = triggering_dataset_events["s3://lake/data"]
                note("took", numbers=[event.extra["n"] for event in events], run_id=run_id)
            consume()
    """)
    standalone = home.start()
    producer = home.trigger("producer")
    home.await_note("took")
    standalone.kill("scheduler")
    assert producer.await_end() == "success"

    def taken():
        return sorted(number for note in home.notes("took") for number in note["numbers"])

    wait_for(lambda: len(taken()) >= 100, taken)
    assert taken() == list(range(100))
    assert all(note["numbers"] for note in home.notes("took"))
    assert home.notes("took")[0]["run_id"].startswith("dataset_triggered__")


def test_events_also_come_from_watchers_and_from_the_command_line(home):
    home.write("""
        from probe import HOME
        watcher = AssetWatcher("flag", FileDeleteTrigger(str(HOME / "flag.open"), 0.1))
        daily = CronTriggerTimetable("0 0 1 1 *", timezone="UTC")
        both = AssetOrTimeSchedule(timetable=daily, assets=Asset("landed", watchers=[watcher]))
        dates = {"start_date": datetime(2020, 1, 1), "end_date": datetime(2020, 6, 1)}
        with DAG("d", schedule=both, catchup=True, **dates):
            @task
            def read(dag_run):
                note(dag_run.run_type, extras=[e.extra for e in dag_run.consumed_asset_events])
            read()
    """)
    home.start()
    home.await_note("scheduled")
    home.open("flag")
    assert home.await_note("asset_triggered")["extras"] == [{"from_trigger": True, "payload": True}]
    wait_for(lambda: not (home.path / "flag.open").exists())

    assert "Did you mean 'landed'?" in home.refusal("assets", "emit", "landd")
    home.call("assets", "emit", "landed", "--extra", '{"by": "hand"}')
    assert home.await_note("asset_triggered", 2)["extras"] == [{"by": "hand"}]
    assert home.rows("assets", "list-events", "landed")[0]["extra"] == {"by": "hand"}
    assert [len(home.rows("assets", "list-events", "--limit", n)) for n in (0, 1)] == [2, 1]


def test_the_asset_decorator_makes_a_dag_whose_parameters_name_other_assets(sqlite_home):
    home = sqlite_home
    home.write("""
        @asset(schedule="@once", uri="s3://lake/raw")
        def raw(self):
            note(self.uri)

        @asset(schedule=raw)
        def clean(raw, context):
            note("clean", events=len(context["inlet_events"][raw]), uri=raw.uri)
    """)
    home.start()
    found = home.await_note("clean")
    assert (home.story()[0], found["events"], found["uri"]) == ("s3://lake/raw", 1, "s3://lake/raw")


def test_a_retry_finds_what_the_last_try_kept_and_comes_when_its_policy_says(home):
    home.write("""
        from airflow.sdk import ExceptionRetryPolicy, RetryAction, RetryRule
        policy = ExceptionRetryPolicy([
            RetryRule(ConnectionError, retry_delay=timedelta(0)),
            RetryRule("json.JSONDecodeError", RetryAction.FAIL),
        ])
        with DAG("d", default_args={"retries": 3, "retry_policy": policy}):
            @task(map_index_template="{{ name }}")
            def job(name, task_state_store):
                get_current_context()["name"] = name
                if not (kept := task_state_store.get("job")):
                    task_state_store.set("job", name)
                    task_state_store.set("gone", 1, retention=timedelta(0))
                    raise ConnectionResetError
                note(kept, gone=task_state_store.get("gone"))
            job.expand(name=["a", "b"])
            task(lambda: __import__("json").loads(""), task_id="hopeless")()
    """)
    home.start()
    run = home.trigger()
    run.await_end()
    assert sorted((note["what"], note["gone"]) for note in home.notes()) == [
        ("a", None),
        ("b", None),
    ]
    assert {
        name: (task.state, task.try_number, task.label) for name, task in run.tasks.items()
    } == {
        "job[0]": ("success", 2, "a"),
        "job[1]": ("success", 2, "b"),
        "hopeless": ("failed", 1, None),
    }


WORKDAYS = """
        from airflow.timetables.base import DagRunInfo, DataInterval, Timetable

        class Workdays(Timetable):
            def infer_manual_data_interval(self, run_after):
                return DataInterval(run_after.subtract(days=7), run_after)

            def next_dagrun_info(self, *, last_automated_data_interval, restriction):
                last = last_automated_data_interval
                start = last.end if last else restriction.earliest
                while start.weekday() > 4:
                    start = start.add(days=1)
                if start.day == 13:
                    raise LookupError("no calendar for the 13th")
                return DagRunInfo.interval(start, start.add(days=1))

            def generate_run_id(self, *, run_type, data_interval, **extra):
                return f"day_{data_interval.start.day}"

        with DAG("d", schedule=Workdays(), start_date=datetime(2024, 3, 7), catchup=True):
            task(lambda data_interval_start: note(str(data_interval_start.date())), task_id="t")()
"""


def test_a_timetable_of_the_users_is_followed_and_its_error_is_shown(home):
    home.write(WORKDAYS)
    standalone = home.start()
    standalone.await_line("Workdays raised LookupError: no calendar for the 13th")
    assert [run.run_id for run in home.runs()] == ["day_7", "day_8", "day_11", "day_12"]

    home.trigger("d", "-l", "2024-06-08")
    home.await_note("2024-06-01")


def test_a_mended_timetable_goes_on_from_its_last_run(sqlite_home):
    home = sqlite_home
    home.write(WORKDAYS.replace("start.day == 13", "last"))
    home.start()
    wait_for(home.runs)
    home.write(WORKDAYS.replace("start.day == 13", "start.day == 12"))
    wait_for(lambda: len(home.runs()) == 3)
    assert home.runs()[-1].record.run_after == datetime(2024, 3, 12, tzinfo=UTC)


def test_a_run_gets_no_event_of_an_asset_that_its_dag_has_ceased_to_wait_for(home):
    source = """
        with DAG("d", schedule=SCHEDULE):
            @task
            def t(triggering_asset_events):
                note("got", assets=[asset.name for asset in triggering_asset_events])

            t()
    """
    home.write(source.replace("SCHEDULE", "[Asset('a'), Asset('b')]"))
    home.call("db", "migrate")
    home.call("assets", "emit", "a")
    home.write(source.replace("SCHEDULE", "Asset('c') | Asset.ref(name='typo')"))
    home.call("assets", "emit", "c")
    home.start()

    assert home.await_note("got")["assets"] == ["c"]
    assert home.rows("dags", "list")[0]["schedule"] == "c | typo"
    assert "d waits for 'typo', but no DAG defines" in home.call("assets", "list").stderr


def test_a_name_that_stands_for_two_assets_is_refused(sqlite_home):
    sqlite_home.write("d = DAG('d', schedule=Asset('fx') | Asset(name='fx', uri='s3://b/fx'))")
    assert "several assets" in sqlite_home.refusal("assets", "emit", "fx")
