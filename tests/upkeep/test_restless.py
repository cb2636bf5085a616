"""DAGs that come out differently at every parse."""

import pytest
from support.past import day

from tradewind.model.schedule import Custom, Restriction
from tradewind.model.spec import TaskSpec
from tradewind.store import tables

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def warnings_of(recorded):
    return " ".join(warning for spec in recorded.changed for warning in spec.warnings)


@pytest.mark.parametrize(
    ("changing", "named"),
    [
        (lambda n: {"restriction": Restriction(day(n))}, "start_date"),
        (lambda n: {"tasks": [TaskSpec(task_id="t", doc_md=str(n))]}, "doc_md of task 't'"),
        (lambda n: {"tasks": [f"load_{n}"]}, "the tasks' ids"),
    ],
)
def test_the_field_that_keeps_changing_is_named_until_it_stops(past, changing, named):
    said = [warnings_of(past.parse(**changing(n))) for n in (0, 1, 2, 3, 4, 4)]
    assert said[:3] == ["", "", ""] and said[3] == said[4] and said[5] == ""
    assert f"What changes: {named}." in said[3]


def test_edits_and_a_timetables_answers_are_no_cause_for_a_warning(past):
    for n in range(5):
        assert not warnings_of(past.parse("edited", tasks=[f"t{n}"], source=bytes(n)))
        assert not warnings_of(past.parse("asked", schedule=Custom("mine", due=n)))


def test_parses_alone_add_no_versions(past):
    for n in range(200):
        past.parse(tasks=[f"load_{n}"], at=n)
        if n == 100:
            past.run(n, tasks=["load_100"])

    assert past.values(tables.dag_version.c.number) == [1, 2, 3, 4]
    listed = ["load_0", "load_1", "load_100", "load_199"]
    assert past.values(tables.dag_task.c.task_id) == listed
    assert len(past.values(tables.source.c.digest)) == 1
