from support.waiting import wait_for

from tradewind.store import dags

SETTINGS = "config/airflow_local_settings.py"


def spec_of(home, dag_id="d"):
    with home.database.read() as connection:
        return (stored := dags.get(connection, dag_id)) and stored.spec


def test_policies_change_refuse_and_skip_dags(home, put, import_errors):
    put(
        SETTINGS,
        """
        from datetime import timedelta
        from airflow.exceptions import AirflowClusterPolicySkipDag, AirflowClusterPolicyViolation

        def dag_policy(dag):
            if "draft" in dag.tags:
                raise AirflowClusterPolicySkipDag
            if not dag.tags:
                raise AirflowClusterPolicyViolation("Every DAG needs a tag.")

        def task_policy(task):
            task.execution_timeout = timedelta(hours=1 / task.priority_weight)

        def task_instance_mutation_hook(task_instance):
            task_instance.pool_slots = 2
            if task_instance.try_number >= 1:
                task_instance.queue = "retries"

        def get_airflow_context_vars(context):
            return {"cluster": "north"}
        """,
    )
    home.write("""
        with DAG("d", tags=["ok"]):
            @task
            def look(n, task=None):
                note(str(task.execution_timeout), cluster=os.environ["AIRFLOW_CTX_CLUSTER"])
            look(0), look.expand(n=[1])
        with DAG("untagged"): pass
        with DAG("unready", tags=["draft"]): pass
        with DAG("odd", tags=["ok"]): EmptyOperator(task_id="a", priority_weight=0)
    """)

    warnings = home.call("dags", "test", "d").stderr

    assert [(n["what"], n["cluster"]) for n in home.notes()] == [("1:00:00", "north")] * 2
    assert [task.pool_slots for task in spec_of(home).tasks] == [2, 2]
    assert "task_instance_mutation_hook gives later tries another queue" in warnings
    errors = import_errors()["pipeline.py"]
    assert "refuses DAG 'untagged'" in errors and "Every DAG needs a tag." in errors
    assert "failed on task 'a' of DAG 'odd'. ZeroDivisionError" in errors
    assert "unready" not in errors and not spec_of(home, "unready")


def test_a_policy_file_is_obeyed_as_it_appears_breaks_and_changes(home, put):
    home.write("with DAG('d'): BashOperator(task_id='a', bash_command='true')")
    (home.path / "plugins").mkdir()
    standalone = home.start()
    wait_for(lambda: spec_of(home))
    name = "plugins/airflow_local_settings.py"

    put(name, "def policy(task): task.retries = 4")
    wait_for(lambda: spec_of(home).tasks[0].retries == 4)

    put(name, "def task_policy(task):\n  oops(")
    standalone.await_line(r"No DAG is loaded until .* SyntaxError.*airflow_local_settings.py")

    put(name, "def task_policy(task): task.retries = 12")
    wait_for(lambda: spec_of(home).tasks[0].retries == 12)

    put(name, "def task_policy(task): task.retries = 0")
    wait_for(lambda: spec_of(home).tasks[0].retries == 0)
    put(name, "def dag_policy(dag): raise ValueError('Not today.')")
    standalone.await_line("Not today")
    assert "Not today" in home.trigger().await_state("a", "failed").error
