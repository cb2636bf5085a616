import pytest

from tradewind.store import dags


@pytest.mark.every_database
def test_each_of_a_files_many_dags_keeps_the_rule_set_that_is_pinned_for_it(home):
    source = "from {} import DAG\ndags = [globals().setdefault(n, DAG(n)) for n in 'abcde']"
    home.write(source.format("airflow"), prelude="")
    home.call("db", "migrate")
    home.call("dags", "reserialize")
    home.sql("update tw_dag set pinned_rules = 2 where dag_id in ('a', 'c', 'e')")
    home.write(source.format("airflow.sdk"), prelude="")
    home.call("dags", "reserialize")

    with home.database.read() as connection:
        assert [dags.get(connection, name).spec.rules for name in "abcde"] == [2, 3, 2, 3, 2]
        assert dags.pinned_rules(connection, "c") == {"c": 2}
