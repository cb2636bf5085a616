"""What each release has stored opens whole in this one. `record` makes the recordings."""

import json
import pkgutil
from contextlib import closing
from importlib import import_module
from pathlib import Path

import msgspec
import pytest
from releases import meanings, recording
from support.home import Home, Run
from support.waiting import wait_for

from tradewind import operators
from tradewind.model.events import FORMAT
from tradewind.model.spec import DagSpec
from tradewind.sdk import values
from tradewind.sdk.triggers import BaseTrigger
from tradewind.store import schema
from tradewind.store.database import Database
from tradewind.store.migrations.runner import MIGRATIONS

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/database.sql"))


class Release:
    def __init__(self, folder):
        self.folder, self.expected = folder, json.loads((folder / "expected.json").read_text())

    def restore(self, path):
        recording.restore(self.folder, (home := Home(path, url_in(path))).path)
        return home


def url_in(path):
    return f"sqlite:///{path}/tradewind.db"


@pytest.fixture(scope="module", params=FOLDERS, ids=lambda folder: folder.name)
def release(request):
    return Release(request.param)


@pytest.fixture
def untouched(release, tmp_path):
    with closing(release.restore(tmp_path)) as home:
        yield home


@pytest.fixture
def migrated(untouched):
    untouched.call("db", "migrate")
    return untouched


def test_a_released_migration_still_makes_what_it_made(untouched, tmp_path_factory):
    def schema_of(database):
        with database.read() as connection:
            rows = connection.exec_driver_sql("SELECT sql FROM sqlite_master WHERE sql NOT NULL")
            return sorted(" ".join(sql.split()) for (sql,) in rows)

    revision = schema.revision_of(untouched.database)
    with closing(Database(url_in(tmp_path_factory.mktemp("fresh")))) as fresh:
        schema.migrate(fresh, {to: steps for to, steps in MIGRATIONS.items() if to <= revision})

        assert schema_of(fresh) == schema_of(untouched.database)


def test_each_blob_means_what_it_meant(release, migrated):
    recorded = release.expected["blobs"]

    assert list(meanings.differences(recorded, meanings.of_blobs(migrated))) == []


def test_no_stored_word_is_lost_and_a_new_one_keeps_that_release_away(release, untouched):
    then, now = set(release.expected["vocabulary"]), set(meanings.vocabulary())
    in_messages = {word for word in now - then if word.startswith(meanings.MESSAGES)}

    assert then - now == set()
    if release.expected["format"] == FORMAT:
        assert in_messages == set(), "These need a new FORMAT."
    if schema.revision_of(untouched.database) == schema.REVISION:
        assert now - then - in_messages == set(), "These need a new revision of the schema."


def test_commands_answer_as_they_did(release, migrated):
    recorded = release.expected["answers"]
    answers = {line: meanings.answer_to(line, migrated) for line in recorded}

    assert list(meanings.differences(recorded, answers)) == []


def test_unchanged_files_make_no_new_version(migrated):
    query = "SELECT dag_id, number, version FROM tw_dag_version ORDER BY 1, 2"
    before = migrated.sql(query)

    migrated.call("dags", "reserialize")

    assert migrated.sql(query) == before
    specs = [
        msgspec.json.decode(s, type=DagSpec) for (s,) in migrated.sql("SELECT spec FROM tw_dag")
    ]
    assert {spec.dag_id: spec.version() for spec in specs} == {row[0]: row[2] for row in before}
    assert migrated.rows("dags", "list-import-errors") == []


def test_the_unfinished_run_goes_on_to_its_end(migrated):
    migrated.configure("logging", remote_logging=True)
    migrated.configure("elasticsearch", write_stdout=True)
    waiting = [json.loads(body) for (body,) in migrated.sql("SELECT body FROM tw_inbox")]
    run = Run(migrated, "unfinished", "caught")

    standalone = migrated.start()
    migrated.call("prompts", "answer", "unfinished", "asking", "caught", "--choose", "Approve")

    assert run.await_end() == "success", run.tasks
    assert {(task.state, task.try_number) for task in run.tasks.values()} == {("success", 1)}
    assert len(migrated.sql("SELECT 1 FROM tw_attempt WHERE task_id = 'spooled'")) == 1
    refusals = dict(migrated.sql("SELECT key, refusal FROM tw_reply"))
    assert {refusals[message["key"]] for message in waiting if "key" in message} == {None}
    wait_for(lambda: "Not shipped yet." in standalone.log, lambda: standalone.log)
    assert "aside" not in standalone.log


def test_each_stored_trigger_can_be_built(release):
    for name, (path, stored) in release.expected["triggers"].items():
        kwargs = values.decode(stored.encode())

        trigger = pkgutil.resolve_name(path)(**kwargs)

        assert list(meanings.differences(kwargs, trigger.serialize()[1], name)) == []


def test_each_built_in_trigger_is_in_a_recording():
    def below(kind):
        return {each for child in kind.__subclasses__() for each in (child, *below(child))}

    for module in pkgutil.walk_packages(operators.__path__, "tradewind.operators."):
        import_module(module.name)
    ours = (kind for kind in below(BaseTrigger) if kind.__module__.startswith(operators.__name__))
    names = {kind.__name__ for kind in ours if not kind.__name__.startswith("_")}

    recorded = {name for folder in FOLDERS for name in Release(folder).expected["triggers"]}
    assert names - recorded == {"DataTrigger"}, "Add it to TRIGGERS in `record`, and run that."
