"""Pools, Variables and settings."""

import json
from importlib.metadata import version

import pytest


def test_pools_go_out_to_a_file_and_come_back_the_same(home):
    home.call("pools", "set", "spark", -1, "the cluster", "--include-deferred")
    before = home.rows("pools", "list")
    home.call("pools", "export", file := home.path / "pools.json")
    home.call("pools", "delete", "spark")
    assert "There is no pool 'spark'" in home.refusal("pools", "get", "spark")

    home.call("pools", "import", file)

    assert home.rows("pools", "list") == before
    assert before[1] == {
        "pool": "spark",
        "slots": "-1",
        "description": "the cluster",
        "include_deferred": "True",
    }


def test_a_file_with_one_wrong_pool_imports_none(home):
    (file := home.path / "pools.json").write_text('{"a": {"slots": 1}, "b": {"slot": 1}}')

    assert "Pool 'b'" in home.refusal("pools", "import", file)
    assert "cannot be deleted" in home.refusal("pools", "delete", "default_pool")
    assert len(home.rows("pools", "list")) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_variables_come_from_a_file_however_it_was_saved_and_go_back_the_same(home, encoding):
    given = {"version": "1.10", "zone": "Zürich", "nested": {"a": [1]}}
    text = json.dumps(given, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    (file := home.path / "variables.json").write_text(text, encoding=encoding)

    home.call("variables", "import", file)

    assert home.call("variables", "get", "zone").stdout == "Zürich\n"
    assert json.loads(home.call("variables", "export", "-").stdout) == given


def test_a_missing_variable_gets_a_suggestion_or_the_default(home):
    home.call("variables", "set", "bucket", "landing")

    assert "Did you mean 'bucket'?" in home.refusal("variables", "get", "buckt")
    home.call("variables", "delete", "bucket")
    assert home.call("variables", "get", "bucket", "-d", "none").stdout == "none\n"


def test_each_source_of_settings_overrides_the_next(home):
    def parallelism():
        return home.call("config", "get-value", "core", "parallelism").stdout.strip()

    (home.path / "airflow.cfg").write_bytes(b"\xef\xbb\xbf[Core]\r\nParallelism = 1 \r\n")
    assert parallelism() == "1"
    (home.path / "tradewind.cfg").write_text("[core]\nparallelism = 2")
    assert parallelism() == "2"
    home.env["AIRFLOW__CORE__PARALLELISM"] = "3"
    assert parallelism() == "3"
    home.configure("core", parallelism=4)
    assert parallelism() == "4"


def test_a_wrong_setting_stops_the_start_and_says_where_it_is(home):
    (home.path / "airflow.cfg").write_text("[core]\nparallelism = many")

    refusal = home.refusal("standalone", "--port", 0)
    assert "[core] parallelism must be a whole number" in refusal and "airflow.cfg" in refusal


@pytest.mark.parametrize(
    ("section", "key", "value"),
    [("core", "default_task_execution_timeout", "1e20"), ("database", "retention_days", "999999")],
)
def test_a_time_that_no_date_could_hold_is_refused_at_the_start(home, section, key, value):
    home.configure(section, **{key: value})

    refusal = home.refusal("standalone", "--port", 0)
    assert f"[{section}] {key} must be" in refusal and "at most" in refusal


def test_a_setting_with_no_effect_is_not_passed_over_in_silence(home):
    (home.path / "airflow.cfg").write_text("[core]\nparalelism = 8")

    assert home.rows("config", "list", "--unused") == [{"section": "core", "key": "paralelism"}]
    assert "Did you mean [core] parallelism?" in home.start().log


def test_files_of_settings_that_are_not_read_are_named(home):
    (home.path / "config").mkdir()
    (home.path / "config/airflow_local_settings.py").write_text("STATE_COLORS = {}")
    home.env["TRADEWIND_CONFIG"] = str(home.path / "absent.cfg")

    log = home.start().log
    assert "STATE_COLORS in" in log
    assert "absent.cfg, which does not exist" in log


def test_the_database_url_is_hidden_unless_asked_for(home):
    assert "sqlite:" not in home.call("config", "list").stdout
    assert "sqlite:" in home.call("config", "list", "--show-values").stdout


def test_the_version_is_the_packages(home):
    assert home.call("version").stdout.strip() == version("tradewind")
    assert home.call("--version").stdout.strip() == version("tradewind")
