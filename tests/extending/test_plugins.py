from support.waiting import wait_for

from tradewind.store import dags

GREETER = """
    from airflow.models import BaseOperator
    from airflow.plugins_manager import AirflowPlugin
    from probe import note

    def greet(name):
        return "hello " + name

    class Say(BaseOperator):
        template_fields = ["text"]

        def __init__(self, text, **kwargs):
            super().__init__(**kwargs)
            self.text = text

        def execute(self, context):
            note(self.text, loaded=Greeter.loaded)

    class Greeter(AirflowPlugin):
        name = "greeter"
        macros = [greet]
        operators = [Say]
        loaded = 0

        def on_load(self):
            Greeter.loaded += 1
"""
GREETING = """
    from airflow.macros.greeter import greet
    from airflow.operators.greeter import Say
    with DAG("d"):
        Say(task_id="a", text="{{ macros.greeter.greet('you') }}, " + greet("me"))
"""
LISTENER = """
    from airflow.listeners import hookimpl
    from airflow.plugins_manager import AirflowPlugin
    from probe import note

    class Ears:
        @hookimpl
        def on_task_instance_running(self, previous_state, task_instance, session):
            note("running", task=task_instance.get_template_context()["task"].task_id)

        @hookimpl
        def on_task_instance_success(self, task_instance):
            note("success", task=task_instance.task_id)

        @hookimpl
        def on_task_instance_skipped(self, task_instance):
            note("skipped", task=task_instance.task_id)

        @hookimpl
        def on_task_instance_failed(self, task_instance, error):
            note(task_instance.state, task=task_instance.task_id, error=str(error))

        @hookimpl
        def on_dag_run_failed(self, dag_run, msg):
            note("run " + dag_run.state, task=msg)

    class Deaf:
        @hookimpl
        def on_task_instance_success(self):
            raise OSError("no route")

        @hookimpl
        def on_starting(self, component):
            pass

    class Listening(AirflowPlugin):
        name = "listening"
        listeners = [Ears(), Deaf()]
        flask_blueprints = ["a page"]
"""


def test_macros_and_operators_follow_their_file_while_running(home, put):
    put("plugins/team/greeter.py", GREETER)
    home.write(GREETING)
    home.start()
    assert home.trigger().await_end() == "success"

    put("plugins/team/greeter.py", GREETER.replace("hello", "goodbye"))
    assert home.trigger().await_end() == "success"

    assert home.story() == ["hello you, hello me", "goodbye you, goodbye me"]
    assert [note["loaded"] for note in home.notes()] == [1, 1]


def test_listeners_hear_of_tasks_and_runs_and_one_that_fails_changes_nothing(home, put):
    put("plugins/listening.py", LISTENER)
    home.write("""
        from airflow.exceptions import AirflowSkipException
        with DAG("d"):
            @task
            def good(): pass
            @task
            def idle(): raise AirflowSkipException
            @task(retries=1, retry_delay=0)
            def bad(): raise ValueError("no data")
            @task
            def killed(): os.kill(os.getpid(), signal.SIGKILL)
            good(), idle(), bad(), killed()
    """)

    done = home.call("dags", "test", "d", status=1)

    heard = {}
    for note in home.notes():
        heard.setdefault(note["task"], []).append(note["what"])
    assert heard == {
        "good": ["running", "success"],
        "idle": ["running", "skipped"],
        "bad": ["running", "up_for_retry", "running", "failed"],
        "killed": ["running", "failed"],
        "task_failure": ["run failed"],
    }
    assert home.notes("up_for_retry")[0]["error"] == "no data"
    assert home.runs()[0].states["good"] == "success"
    assert "Deaf.on_task_instance_success raised OSError: no route" in done.stdout
    assert done.stderr.count("flask_blueprints have no effect") == 1
    assert done.stderr.count("never calls on_starting") == 1


def test_a_broken_plugin_hurts_only_itself(home, put, import_errors):
    home.configure("core", dagbag_import_timeout=9)
    head = "from airflow.plugins_manager import AirflowPlugin\n"
    put("plugins/greeter.py", GREETER)
    put("plugins/raises.py", head + "import absent_library")
    put("plugins/dies.py", head + "import os; os._exit(0)")
    put("plugins/hangs.py", head + "import time; time.sleep(600)")
    put("plugins/nameless.py", head + "class Nameless(AirflowPlugin): pass")
    put("plugins/twin.py", head + "class Twin(AirflowPlugin): name = 'greeter'")
    put("plugins/helper.py", "raise SystemExit('a helper is imported only by who needs it')")
    put("plugins/old/draft.py", head + "1 / 0")
    put("plugins/.airflowignore", "old")
    home.write(GREETING)
    home.write("import airflow.hooks.raises  # for a DAG", name="needy.py")

    errors = import_errors()

    assert "If a plugin adds it, first mend" in errors.pop("needy.py")
    assert sorted(errors) == ["dies.py", "hangs.py", "nameless.py", "raises.py", "twin.py"]
    assert "No module named 'absent_library'" in errors["raises.py"]
    assert "exited with status 0" in errors["dies.py"]
    assert "took more than 3 s" in errors["hangs.py"]
    assert "Nameless has no name" in errors["nameless.py"]
    assert "'greeter' is taken by" in errors["twin.py"]
    assert "raises.py, line 2" in home.call("dags", "test", "d").stderr
    assert home.story() == ["hello you, hello me"]


def test_a_plugin_that_starts_a_thread_has_it_in_every_attempt(home, put):
    put(
        "plugins/beating.py",
        """
        import threading
        from airflow.plugins_manager import AirflowPlugin
        heart = threading.Thread(target=threading.Event().wait, daemon=True)
        class Beating(AirflowPlugin):
            name = "beating"
            def on_load(self): heart.start()
        """,
    )
    home.write("""
        import beating
        with DAG("d"):
            task(lambda: note(beating.heart.is_alive()), task_id="a")()
    """)

    assert "a plugin or a policy leaves a thread running" in home.call("dags", "test", "d").stdout
    assert home.story() == [True]


def test_installed_packages_bring_plugins_and_policies(home, put):
    home.env["PYTHONPATH"] = str(home.path / "site")
    (home.path / "plugins").mkdir()
    put("site/acme.py", GREETER)
    put(
        "site/acme_rules.py",
        """
        from airflow.policies import hookimpl
        @hookimpl
        def task_policy(task): task.text += "!"
        """,
    )
    put("site/acme-1.0.dist-info/METADATA", "Name: acme\nVersion: 1.0")
    put(
        "site/acme-1.0.dist-info/entry_points.txt",
        """
        [airflow.plugins]
        greeter = acme:Greeter
        gone = acme:Absent
        [airflow.policy]
        rules = acme_rules
        """,
    )
    home.write(GREETING)
    standalone = home.start()

    assert home.trigger().await_end() == "success"
    assert home.story() == ["hello you, hello me!"]
    assert standalone.log.count("The plugin acme:Absent is not loaded") == 1

    put("plugins/late.py", "from airflow.plugins_manager import AirflowPlugin\n1 / 0")
    wait_for(lambda: "late.py, line 2: ZeroDivisionError" in standalone.log, lambda: standalone.log)


def test_a_custom_weight_rule_sets_the_priority(home, put):
    put(
        "plugins/team/weights.py",
        """
        from airflow.plugins_manager import AirflowPlugin
        from airflow.task.priority_strategy import PriorityWeightStrategy
        class ByName(PriorityWeightStrategy):
            def get_weight(self, ti): return len(ti.task_id)
        class Fading(PriorityWeightStrategy):
            def get_weight(self, ti): return 9 - ti.try_number
        class Weights(AirflowPlugin):
            name = "weights"
            priority_weight_strategies = [ByName, Fading]
        """,
    )
    home.write("""
        from team.weights import Fading
        with DAG("d"):
            EmptyOperator(task_id="seven__", weight_rule="weights.ByName")
            EmptyOperator(task_id="fades", weight_rule=Fading())
    """)

    warnings = home.call("dags", "list").stderr

    with home.database.read() as connection:
        tasks = dags.get(connection, "d").spec.tasks
    assert {task.task_id: task.priority for task in tasks} == {"seven__": 7, "fades": 9}
    assert "In task fades, weight_rule gives later tries another priority_weight" in warnings
