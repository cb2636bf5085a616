import json
from datetime import UTC, datetime

import pytest
import yaml

from tradewind.cli.output import Format, show, show_as_airflow
from tradewind.model.states import RunState

ROW = {
    "tries": 0,
    "margin": -1.5,
    "is_late": False,
    "error": None,
    "state": RunState.FAILED,
    "at": datetime(2024, 4, 9, tzinfo=UTC),
    "upstream": ("a", "b"),
}
WORDS = {
    "error": None,
    "state": "failed",
    "at": "2024-04-09T00:00:00+00:00",
    "upstream": ["a", "b"],
}


@pytest.mark.parametrize(
    ("format", "read"), [(Format.JSON, json.loads), (Format.YAML, yaml.safe_load)]
)
def test_only_airflows_commands_give_numbers_and_booleans_as_strings(capsys, format, read):
    show([ROW], format)
    assert read(capsys.readouterr().out) == [{"tries": 0, "margin": -1.5, "is_late": False} | WORDS]

    show_as_airflow([ROW], format)
    strings = {"tries": "0", "margin": "-1.5", "is_late": "False"}
    assert read(capsys.readouterr().out) == [strings | WORDS]


def test_a_table_keeps_zero_and_false_and_leaves_out_what_is_empty(capsys):
    show([{"tries": 0, "is_late": False, "error": None, "upstream": ()}], Format.TABLE)
    heading, _, row = capsys.readouterr().out.splitlines()
    assert (heading.split(), row.split()) == (["tries", "is_late"], ["0", "False"])
