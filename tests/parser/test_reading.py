import asyncio

import pytest

from tradewind.parser.catalogue import Reader


@pytest.mark.parametrize(
    ("line", "is_complete"), [("", True), ("Variable.get('colour', 'none')", False)]
)
def test_only_a_file_that_asks_nothing_may_rest(sqlite_home, monkeypatch, line, is_complete):
    monkeypatch.setenv("TRADEWIND_HOME", str(sqlite_home.path))
    sqlite_home.call("db", "migrate")
    path = sqlite_home.write(f"{line}\nwith DAG('d'): BashOperator(task_id='t', bash_command='ls')")

    async def parse():
        reader = Reader(sqlite_home.database)
        try:
            return (await reader.read(str(path))).parsed
        finally:
            reader.close()

    parsed = asyncio.run(parse())

    assert [spec.dag_id for spec in parsed.specs] == ["d"]
    assert parsed.inputs.is_complete is is_complete


def test_each_parse_loads_the_plugins_for_itself(sqlite_home):
    """So the warming of the base process must not, or an edit to one would go unseen."""
    (plugins := sqlite_home.path / "plugins").mkdir()
    (plugins / "noting.py").write_text(
        "from airflow.plugins_manager import AirflowPlugin\nfrom probe import note\nnote('plugin')"
    )
    sqlite_home.write("DAG('d'); note('file')")

    sqlite_home.call("dags", "reserialize")

    assert sqlite_home.notes("file")[0]["pid"] in {n["pid"] for n in sqlite_home.notes("plugin")}
