"""Airflow's database: it is only read, and its troubles are told with no secret in them."""

from contextlib import closing

import pytest
from importing.recordings import Recording

from tradewind.model.errors import TradewindError
from tradewind.store.airflow import installation
from tradewind.store.airflow.source import Source


@pytest.mark.parametrize("recording", ["1.10.15-mysql", "2.11.2-postgresql", "3.3.2-sqlite"])
def test_it_refuses_any_write_and_a_table_that_cannot_be_read_is_named(
    recording, request, tmp_path
):
    airflow = Recording(recording, request, tmp_path)
    with closing(Source(airflow.url)) as source:
        installation.check_access(source)
        with pytest.raises(TradewindError, match=r"(?i)read.?only"), source.read() as connection:
            connection.exec_driver_sql("DELETE FROM xcom")

    if airflow.major == 3:
        airflow.sql("DROP TABLE job")
    url = airflow.url if airflow.major == 3 else airflow.as_reader(but="job")
    with closing(Source(url)) as source, pytest.raises(TradewindError, match=r"read: job\. Grant"):
        installation.check_access(source)


@pytest.mark.parametrize(
    ("address", "cure"),
    [
        ("airflow:hunter2@127.0.0.1:1/airflow", "not a database URL"),
        ("host=127.0.0.1 password=hunter2", "not a database URL"),
        ("postgresql://airflow:my@hunter2@127.0.0.1:1/airflow", "%40"),
        ("mysql://airflow:hunter2@127.0.0.1:1/airflow?ssl_mode=REQUIRED", "ssl_mode"),
    ],
)
def test_a_slip_in_its_address_shows_no_password(address, cure):
    with pytest.raises(TradewindError, match=cure) as caught:
        Source(address)
    assert "hunter2" not in str(caught.value)


def test_broken_text_is_read_and_a_broken_date_is_named(request, tmp_path):
    airflow = Recording("3.3.2-sqlite", request, tmp_path)
    airflow.sql("UPDATE variable SET val = 'hunter2' || CAST(x'ff' AS TEXT)")
    airflow.sql("UPDATE dag SET next_dagrun_data_interval_end = 'soon'")
    with closing(Source(airflow.url)) as source:
        assert installation.variables(source)[0]["val"] == "hunter2\N{REPLACEMENT CHARACTER}"
        with pytest.raises(TradewindError, match="'soon' for a date"):
            installation.dags(source)
