import json
import pickle
from datetime import UTC, datetime

import pytest

from tradewind.logs import former, from_json
from tradewind.logs.paths import Subject
from tradewind.logs.reader import LocalLog
from tradewind.model.records import RunRecord
from tradewind.model.spec import TaskSpec
from tradewind.operations.importing import records, values
from tradewind.store.airflow.history import Try

AT = datetime(2024, 3, 8, 6, tzinfo=UTC)
RUN = RunRecord(dag_id="d", run_id="by hand", run_type="manual", logical_date=AT, run_after=AT)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_a_conf_of_plain_data_is_read_off_its_pickle(protocol):
    conf = {
        "scalars": [None, True, False, 0, 255, 256, -1, 2**31, -(2**3000), 2.5, float("inf")],
        "texts": ["", "Zürich\0\ud800", "x" * 70_000],
        "tuples": [tuple(range(length)) for length in range(5)],
        "collections": [[], [1], {}, {"a": {}}, {f"key {n}": [n] for n in range(1001)}],
    }
    twice = {"one": conf, "again": conf}
    assert values.conf(pickle.dumps(twice, protocol)) == json.dumps(twice).encode()


def test_any_other_conf_is_unreadable():
    circle, bomb = [], ["x" * 1000]
    circle.append(circle)
    for _ in range(15):
        bomb = [bomb, bomb]
    pickles = map(pickle.dumps, [{"at": AT}, [1], {"a": circle}, {"a": bomb}])
    assert [values.conf(each) is None for each in (*pickles, b"\x80\x04", "{")] == [True] * 6


@pytest.mark.parametrize(
    ("state", "before_2_10", "since_2_10", "is_sensor", "expected"),
    [
        ("queued", 0, 1, False, (None, 0)),
        ("up_for_reschedule", 0, 1, True, (None, 0)),
        ("running", 1, 1, True, (None, 0)),
        ("deferred", 0, 1, True, (None, 0)),
        ("running", 1, 1, False, ("up_for_retry", 1)),
        ("deferred", 0, 1, False, ("up_for_retry", 1)),
        ("running", 2, 2, False, ("failed", 2)),
        ("up_for_retry", 1, 1, False, ("up_for_retry", 1)),
        ("restarting", 2, 2, False, ("up_for_retry", 2)),
        ("awaiting_input", 0, 1, False, (None, 0)),
        (None, 2, 2, False, (None, 2)),
    ],
)
def test_a_task_that_is_under_way(state, before_2_10, since_2_10, is_sensor, expected):
    spec = TaskSpec(task_id="t", retries=1, is_sensor=is_sensor)
    for is_early, number in ((False, before_2_10), (True, since_2_10)):
        instance = Try("t", -1, state, number, 1, *[None] * 11)
        record = records.task_record(RUN, instance, spec, counts_tries_early=is_early)
        assert (record.state, record.try_number) == expected


@pytest.mark.parametrize(
    ("template", "place"),
    [
        ("{dag_id}/{execution_date}/{try_number}.log", "d/2024-03-08T06:00:00+00:00/2.log"),
        ("{{ ds }}/{{ ti.run_id }}/{{ ti.task_id }}.{{ try_number }}", "2024-03-08/by hand/t.2"),
        ("../{dag_id}", None),
        ("/etc/{dag_id}", None),
        ("{{ ti.__class__.__mro__ }}", None),
        ("{{ unknown }}", None),
    ],
)
def test_a_former_log_lies_where_its_template_says_within_the_log_folder(template, place):
    subject = Subject("d", "by hand", "t", -1, 2)
    run = RunRecord(
        **{name: getattr(RUN, name) for name in RUN.__struct_fields__} | {"log_template": template}
    )
    found = former.subject_of(run, subject)
    assert (found and found.path) == (place and subject.path.parents[3] / place)


def test_airflow_3s_lines_are_shown_as_text(tmp_path, monkeypatch):
    monkeypatch.setenv("TRADEWIND__LOGGING__BASE_LOG_FOLDER", str(tmp_path))
    frame = {"filename": "etl.py", "lineno": 7, "name": "load"}
    error = {"exc_type": "KeyError", "exc_value": "'isin'", "frames": [frame]}
    entry = {"timestamp": "2024-03-08T06:00:00.25Z", "level": "error", "event": "It failed"}
    (path := tmp_path / "1.log").write_text(
        json.dumps(entry | {"error_detail": [error]}) + "\n[1]\n"
    )

    log = from_json.readable(LocalLog(path))

    assert log.read(0, log.size).decode().splitlines() == [
        "[2024-03-08T06:00:00.250Z] ERROR task: It failed",
        "Traceback (most recent call last):",
        '  File "etl.py", line 7, in load',
        "KeyError: 'isin'",
        "[1]",
    ]
