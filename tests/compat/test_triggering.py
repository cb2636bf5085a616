import pytest
from support.waiting import wait_for

from tradewind.compat.borrowed.triggering import Client
from tradewind.sdk.exceptions import UnsupportedFeature


def test_a_task_starts_runs_of_another_dag(sqlite_home):
    home = sqlite_home
    home.write("""
        from airflow.api.client.local_client import Client
        from airflow.api.common.trigger_dag import trigger_dag
        from airflow.exceptions import DagRunAlreadyExists
        from airflow.utils import timezone

        with DAG("target", schedule=None, airflow_rules=2):
            task(lambda dag_run: note(dag_run.run_id, conf=dag_run.conf), task_id="t")()

        with DAG("d", schedule="@once", start_date=datetime(2024, 1, 1)):
            @task
            def start():
                date = timezone.datetime(2024, 5, 1, microsecond=7)
                run = trigger_dag("target", "first", '{"n": 1}', date)
                made = Client(None, None).trigger_dag(dag_id="target", run_id="second")
                try:
                    trigger_dag("target", run_id="first")
                except DagRunAlreadyExists:
                    note("made", date=run.logical_date.isoformat(), id=made["dag_run_id"])

            start()
    """)
    home.start()
    wait_for(lambda: len(home.notes()) == 3)

    (made,), (first,) = home.notes("made"), home.notes("first")
    assert (made["date"], made["id"]) == ("2024-05-01T00:00:00+00:00", "second")
    assert first["conf"] == {"n": 1}


def test_the_client_refuses_the_rest_by_name():
    with pytest.raises(UnsupportedFeature, match="`tradewind pools`"):
        Client().create_pool("p", 1, "")
