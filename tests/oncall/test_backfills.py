import signal
import subprocess
from collections import Counter

from support.waiting import wait_for


def daily(*tasks, options=""):
    head = f'with DAG("d", schedule="@daily", is_paused_upon_creation=True, {options}):\n'
    return head + "".join(f"    {line}\n" for line in tasks)


NOTING = 'PythonOperator(task_id="t", python_callable=lambda ds: note(ds))'
JANUARY = "-s", "2024-01-01", "-e", "2024-01-03"


def create(home, first, last, *options):
    dates = "--from-date", first, "--to-date", last
    return home.rows("backfill", "create", "--dag-id", "d", *dates, *options)


def test_a_year_survives_the_killing_of_its_scheduler_with_each_day_run_once(home):
    home.write(daily(NOTING))
    standalone = home.start()
    year = "-s", "2023-01-01", "-e", "2023-12-31"
    watching = home.spawn("dags", "backfill", "d", *year, stderr=subprocess.PIPE)

    for count in 60, 200:
        wait_for(lambda count=count: len(home.notes()) >= count)
        standalone.kill("scheduler")

    said = watching.communicate()[1]
    assert watching.returncode == 0, said
    assert "365 of 365 dates" in said and " left" in said
    assert len(days := Counter(home.story())) == 365 and set(days.values()) == {1}


def test_mapped_and_deferred_tasks_all_finish_across_a_restart(here):
    here.write(
        daily(
            'wait = TimeDeltaSensor(task_id="wait", delta=timedelta(0), deferrable=True)',
            'file = FileSensor(task_id="file", filepath=os.environ["TRADEWIND_HOME"] + "/gate.open", poke_interval=0.1)',  # noqa: E501
            'items = task(lambda: [1, 2], task_id="list")()',
            '[wait, file] >> task(lambda n, ds: note(f"{ds} {n}"), task_id="each").expand(n=items)',
        )
    )
    standalone = here.start()
    create(here, "2024-01-01", "2024-01-30", "--max-active-runs", 30)
    wait_for(lambda: len(runs := here.runs()) == 30 and runs[-1].states["file"] == "deferred")
    wait_for(lambda: not any({"queued", "running"} & {*r.states.values()} for r in here.runs()))
    standalone.stop()
    here.open("gate")
    here.start()

    here.call("backfill", "watch", 1)

    assert len(set(here.story())) == len(here.story()) == 60


def test_the_dry_run_says_what_becomes_of_each_date_and_failures_are_run_again(here):
    script = "test {{ ds }} != 2024-01-02 -o -e $TRADEWIND_HOME/mended.open"
    here.write(daily(f'{NOTING} >> BashOperator(task_id="check", bash_command="{script}")'))
    here.start()
    backfill = "dags", "backfill", "d"
    assert (
        "1 of its runs have failed"
        in here.call(*backfill, *JANUARY[:3], "2024-01-02", status=1).stderr
    )
    here.open("mended")

    rows = here.rows(*backfill, *JANUARY, "--rerun-failed-tasks", "--dry-run")
    assert [row["effect"].partition(" of ")[0] for row in rows] == [
        "nothing, as its run has succeeded", "run: 1 task", "run: all tasks"
    ]  # fmt: skip
    (row,) = here.rows(*backfill, *JANUARY, "--rerun-failed-tasks")

    assert (row["succeeded"], row["passed_over"], row["state"]) == (2, 1, "completed")
    assert sorted(here.story()) == ["2024-01-01", "2024-01-02", "2024-01-03"]
    here.call(*backfill, *JANUARY, "--reset-dagruns", "-y", "-B", "--max-active-runs", 1)
    assert here.story()[3:] == ["2024-01-03", "2024-01-02", "2024-01-01"]


def test_a_task_regex_takes_upstreams_along_unless_told_not_to(here):
    here.write(daily('chain(*[EmptyOperator(task_id=name) for name in "abc"])'))
    here.start()
    here.call("dags", "backfill", "d", "-s", "2024-01-01", "-t", "b")
    here.call("dags", "backfill", "d", "-s", "2024-01-02", "-t", "b", "-i")
    here.call("dags", "backfill", "d", "-s", "2024-01-03", "-m")

    assert [list(run.states.values()) for run in here.runs()] == [
        ["success", "success", "skipped"], ["skipped", "success", "skipped"], ["success"] * 3
    ]  # fmt: skip
    assert "left out" in here.call("why", "d", "2024-01-02", "a").stdout
    assert here.runs()[2].tasks["a"].try_number == 0


def test_it_is_paused_and_cancelled_and_ctrl_c_only_stops_the_watching(here, why):
    here.write(daily('PythonOperator(task_id="t", python_callable=lambda ds: hold(ds))'))
    here.start()
    watching = here.spawn(
        "dags", "backfill", "d", *JANUARY, "--max-active-runs", "1", stderr=subprocess.PIPE
    )
    assert "0 of 3" in watching.stderr.readline()
    watching.send_signal(signal.SIGINT)
    assert "It goes on" in watching.communicate()[1]
    here.await_note("2024-01-01")
    assert "Backfill 1 has some of these dates" in here.refusal("dags", "backfill", "d", *JANUARY)

    here.call("backfill", "pause", 1)
    here.open("2024-01-01")
    here.runs()[0].await_end()
    assert why("d")["backfill_paused"]["cure"] == "tradewind backfill unpause 1"
    here.call("backfill", "unpause", 1)
    here.await_note("2024-01-02")
    assert "Still running" in here.call("backfill", "cancel", 1).stderr
    here.open("2024-01-02")

    assert "was cancelled" in here.refusal("backfill", "watch", 1)
    assert len(here.runs()) == 2


def test_a_script_is_not_left_hanging_on_a_past_that_has_failed(here):
    here.write(daily('BashOperator(task_id="t", bash_command="false", depends_on_past=True)'))
    here.start()
    said = here.call("dags", "backfill", "d", *JANUARY, status=1).stderr
    assert "cannot go on until this is mended" in said and "depends_on_past" in said


def test_ranges_that_cannot_be_meant_are_refused_or_warned_of(here):
    here.write("""
        with DAG("d", schedule="0 2 * * *"):
            EmptyOperator(task_id="t", depends_on_past=True)
        often = DAG("often", schedule="* * * * *")
        by_hand = DAG("by_hand")
    """)
    backfill = "dags", "backfill", "-n"
    assert "leaves out 2024-01-03T02:00" in here.call(*backfill, "d", *JANUARY).stderr
    assert "oldest first" in here.refusal(*backfill, "d", *JANUARY, "-B")
    assert "after the last" in here.refusal(*backfill, "d", "-s", "2024-02-01", "-e", "2024-01-01")
    assert "whose time has come" in here.refusal(
        *backfill, "d", "-s", "2999-01-01", "-e", "2999-02-01"
    )
    assert "has no schedule" in here.refusal(*backfill, "by_hand", *JANUARY)
    assert "more than 20,000" in here.refusal(
        *backfill, "often", "-s", "2020-01-01", "-e", "2024-01-01"
    )
    assert "no backfill 7" in here.refusal("backfill", "pause", 7)


def test_the_dates_are_the_logical_dates_of_the_dags_own_runs(here):
    here.write("""
        from airflow.timetables.trigger import CronTriggerTimetable
        by_period = DAG("by_period", schedule=timedelta(days=1), start_date=datetime(2024, 6, 1, 6, 30))
        ahead = DAG("ahead", schedule=CronTriggerTimetable("0 5 * * *", timezone="UTC", interval=timedelta(days=1)))
    """)  # noqa: E501
    for dag_id, time in ("by_period", "06:30"), ("ahead", "05:00"):
        rows = here.rows("dags", "backfill", dag_id, *JANUARY, "-n")
        assert [row["logical_date"][:16] for row in rows] == [
            f"2024-01-0{n}T{time}" for n in (1, 2)
        ]
