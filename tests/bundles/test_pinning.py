"""A whole installation whose DAGs come from Git. It takes seconds to start, so stories are long."""

import json
import os
import signal

from api.support import Site
from support.git import GIT, LOCAL, LOGIN, TOKEN, declare
from support.waiting import wait_for

from tradewind.store import runs

PIPELINE = """
import edition
from airflow.sdk import Asset, AssetWatcher

def tell(what, run):
    import late  # which no template has imported
    note(what, words=[FILE, edition.WORD, late.WORD], commit=run.bundle_version)

class Deferring(BaseOperator):
    def execute(self, context):
        self.defer(trigger=edition.Echo(), method_name="resume")

    def resume(self, context, event):
        note("trigger", words=[event], commit=context["dag_run"].bundle_version)

with DAG("d", on_success_callback=lambda context: tell("callback", context["dag_run"])):
    @task
    def wait(dag_run):
        hold(dag_run.run_id)

    @task(task_id=f"only_in_{FILE}", templates_dict={"sql": "query.sql"}, templates_exts=[".sql"])
    def work(dag_run, templates_dict):
        tell("work", dag_run)
        note("template", words=[templates_dict["sql"]], commit=dag_run.bundle_version)

    wait() >> work() >> Deferring(task_id="defer")

with DAG("loose", disable_bundle_versioning=True):
    @task
    def wait():
        hold("loose")

    @task(task_id=f"only_in_{FILE}")
    def work(dag_run):
        tell("loose work", dag_run)

    wait() >> work()

watched = Asset("drop", watchers=[AssetWatcher(name="w", trigger=edition.Watcher())])
listener = DAG("listener", schedule=[watched])
"""
MODULE = """
import asyncio
from airflow.triggers.base import BaseEventTrigger, BaseTrigger, TriggerEvent
from probe import note

class Echo(BaseTrigger):
    def serialize(self):
        return "edition.Echo", {}

    async def run(self):
        yield TriggerEvent(WORD)

class Watcher(BaseEventTrigger):
    def serialize(self):
        return "edition.Watcher", {}

    async def run(self):
        note(f"watching {WORD}")
        await asyncio.Event().wait()
        yield
"""
NEIGHBOUR = """
import edition, importlib.util
with DAG("neighbour"):
    @task
    def look():
        note("neighbour", word=edition.WORD, sees_more=bool(importlib.util.find_spec("late")))
    look()
"""
ECHO = """
import late
with DAG("d"):
    BashOperator(task_id=late.WORD, bash_command=f"echo {late.WORD}", sla=timedelta(hours=1))
"""


def edition(word):
    return {
        "pipeline.py": f"FILE = {word!r}\n{PIPELINE}",
        "edition.py": f"WORD = {word!r}\n{MODULE}",
        "late.py": f"WORD = {word!r}",
        "query.sql": word,
    }


def test_a_run_keeps_its_commit_through_a_force_push_a_restart_and_a_clear(home, origin):
    def heard():
        """The code that has run since this was last asked, and the commit that it was told."""
        notes = [note for note in home.notes() if "words" in note]
        (home.path / "journal").unlink()
        return {(word, note["commit"]) for note in notes for word in note["words"]}

    def finish(run):
        assert api.await_end(run) == "success"
        home.await_note("callback")
        assert {"work", "template", "trigger"} <= set(home.story())
        return heard()

    old = origin.commit(edition("old"))
    etl = {"git_conn_id": "git", "tracking_ref": "main", "subdir": "dags", "refresh_interval": 1}
    etl["view_url_template"] = "https://example.com/tree/{version}"
    home.configure("dag_processor", dag_bundle_config_list=declare(etl=(GIT, etl), own=(LOCAL, {})))
    home.write(NEIGHBOUR, "neighbour.py")
    home.write("WORD = 'local'", "edition.py", prelude="")
    home.call("db", "migrate")
    site = Site(home).start()
    api = site.as_("Admin")

    # One bundle's trouble is named, and is no other's.
    wait_for(lambda: "'etl' has never been fetched" in str(home.health()["warnings"]))
    assert "no Connection 'git'" in home.refusal("dags", "trigger", "d")
    api.run("neighbour")
    assert [(n["word"], n["sees_more"]) for n in home.notes("neighbour")] == [("local", False)]
    connection = {"conn_type": "git", "host": origin.url, "login": LOGIN, "password": TOKEN}
    api.call("POST", "connections", {"connection_id": "git", **connection}, 201)
    home.await_note("watching old")
    first, loose = api.trigger("d", dag_run_id="first"), api.trigger("loose")
    home.await_note("first")
    home.await_note("loose")

    new = origin.commit(edition("new"), "--amend")
    origin.forget_dropped_commits()
    home.await_note("watching new")
    home.open("second")
    second = api.trigger("d", dag_run_id="second")
    assert finish(second) == {("new", new)}
    (leader,) = (s["pid"] for s in home.health()["services"] if s["name"] == "scheduler")
    os.kill(leader, signal.SIGKILL)
    assert "only_in_old" in json.dumps(home.reasons("d", "first", "defer"))
    home.open("first")
    assert finish(first) == {("old", old)}
    assert api.states(first).keys() == {"wait", "only_in_old", "defer"}
    home.open("loose")
    assert api.await_end(loose) == "success"
    assert heard() == {("new", None)}

    (version,) = api.read(first)["dag_versions"]
    assert (version["version_number"], version["bundle_name"]) == (1, "etl")
    assert version["bundle_url"] == f"https://example.com/tree/{old}"
    assert api.read(f"{first}/taskInstances/defer")["dag_version"] == version
    for query in ({"bundle_version": old}, {"dag_version": 1}):
        (found,) = api.read("dags/d/dagRuns", **query)["dag_runs"]
        assert (found["dag_run_id"], found["bundle_version"]) == ("first", old)
    listed = {dag["dag_id"]: dag for dag in api.read("dags", bundle_name="etl")["dags"]}
    assert listed.keys() == {"d", "loose", "listener"}
    assert (listed["d"]["bundle_version"], listed["d"]["relative_fileloc"]) == (new, "pipeline.py")
    assert old in api.get("/dags/d/runs/first/details").text
    assert "only_in_old" in api.get("/dags/d/runs/first/graph").text

    said = home.call("tasks", "clear", "d", "--run", "first", "-t", "only_in_old", "-d", "-y")
    assert "keeps its own commit" in said.stderr
    assert finish(first) == {("old", old)}
    api.call("POST", f"{first}/clear", {"dry_run": False, "run_on_latest_version": True})
    assert finish(first) == {("new", new)}

    # A commit that breaks the file leaves the DAG at the last good one, with its modules.
    origin.commit({"edition.py": "raise OSError('half done')"})
    (error,) = wait_for(lambda: api.read("importErrors")["import_errors"])
    assert (error["bundle_name"], error["filename"]) == ("etl", "pipeline.py")
    origin.close()
    wait_for(lambda: "'etl' stays at commit" in str(home.health()["warnings"]))
    api.call("POST", f"{second}/clear", {"dry_run": False, "run_on_latest_version": True})
    assert finish(second) == {("new", new)}
    assert TOKEN not in site.server.log + json.dumps(home.health())
    assert "Traceback" not in site.server.log
    api.close()


def test_commands_fetch_for_themselves_when_no_parser_runs(sqlite_home, origin, monkeypatch):
    home = sqlite_home
    origin.commit({"pipeline.py": ECHO, "late.py": "WORD = 'old'"})
    etl = {"repo_url": str(origin.path), "tracking_ref": "main", "subdir": "dags"}
    home.configure("dag_processor", dag_bundle_config_list=declare(etl=(GIT, etl)))
    home.write("dag = DAG('in_no_bundle')")
    home.call("db", "migrate")
    assert [row["dag_id"] for row in home.rows("dags", "list")] == ["d"]

    old = home.trigger()
    with home.database.read() as connection:  # a commit keeps its SLAs, unless all are switched off
        assert runs.load(connection, old.record.id).pinned.has_slas()
        monkeypatch.setenv("TRADEWIND__CORE__CHECK_SLAS", "false")
        assert not runs.load(connection, old.record.id).pinned.has_slas()

    (origin.path / "dags/team").mkdir()
    origin.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},dags/team")
    pointer = "version https://git-lfs.github.com/spec/v1\n"
    commit = origin.commit({"late.py": "WORD = 'new'", "rates.csv": pointer})
    said = home.call("dags", "reserialize").stderr
    assert "are empty in bundle 'etl': team." in said
    assert "only pointers in bundle 'etl': rates.csv." in said
    home.call("tasks", "test", "d", "new")
    assert home.trigger().record.bundle_version == commit
    assert "echo old" in home.call("tasks", "render", "d", "old", old.run_id).stdout
    said = home.call("tasks", "clear", "d", "--run", old.run_id, "-t", "new", "-y").stderr
    assert "--run-on-latest-version" in said

    def configure(**bundles):
        home.configure("dag_processor", dag_bundle_config_list=declare(**bundles))

    configure(renamed=(GIT, etl))
    assert "--run-on-latest-version" in home.refusal("tasks", "render", "d", "old", old.run_id)
    configure(etl=(GIT, etl | {"subdir": "misspelt"}))
    assert "has no folder 'misspelt'" in home.call("dags", "reserialize", status=1).stderr
    assert home.sql("SELECT presence FROM tw_dag") == [("present",)]
    configure(etl=(GIT, etl))

    # A machine that is behind, and cannot catch up, neither drops the DAG nor rolls it back.
    home.configure("dag_processor", dag_bundle_storage_path=home.path / "of_another_machine")
    origin.git("mv", "dags", "flows")
    origin.commit({})
    assert "has no folder 'dags'" in home.call("dags", "reserialize", status=1).stderr
    assert home.sql("SELECT presence FROM tw_dag") == [("present",)]
    assert "new" in home.call("dags", "test", "d").stdout

    # The runs of a DAG that has been removed can still be ended.
    origin.git("mv", "flows", "dags")
    origin.commit({"pipeline.py": "dag = DAG('other')"})
    home.call("dags", "reserialize")
    home.call("dags", "mark", "d", old.run_id, "failed", "-y")
    assert old.record.state == "failed"


def test_a_parser_that_another_machine_overtakes_rolls_nothing_back_and_catches_up(home, origin):
    def stored():
        return [
            json.loads(bytes(its))["commit"] for (its,) in home.sql("SELECT provenance FROM tw_dag")
        ]

    # The old commit's import is held until the new one has been stored.
    origin.commit({"pipeline.py": "hold('old')\ndag = DAG('d')"})
    etl = {"repo_url": str(origin.path), "tracking_ref": "main", "subdir": "dags"}
    home.configure("dag_processor", dag_bundle_config_list=declare(etl=(GIT, etl)))
    home.call("db", "migrate")
    home.start("dag-processor")
    home.await_note("old")

    new = origin.commit({"pipeline.py": "hold('new')\ndag = DAG('d')"})
    home.open("new")
    home.configure("dag_processor", dag_bundle_storage_path=home.path / "of_another_machine")
    home.call("dags", "reserialize")
    (home.path / "new.open").unlink()
    home.open("old")
    home.await_note("new", 2)
    assert stored() == [new]
