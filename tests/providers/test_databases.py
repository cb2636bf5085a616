import psycopg


def test_postgres_and_the_operators_of_common_sql(site, warehouse):
    (site.home.dags / "fill.sql").write_text("INSERT INTO sale VALUES (1, {{ params.n }}), (2, 5)")
    reported = site.succeed("""
        from airflow.providers.common.sql.operators.sql import *
        from airflow.providers.postgres.hooks.postgres import PostgresHook

        @task
        def upsert():
            hook = PostgresHook()
            hook.insert_rows("public.sale", [(2, 7)], ["id", "amount"], replace=True)
            return type(hook.dialect).__name__

        @task.sql
        def total():
            return "SELECT sum(amount)::int FROM sale"

        with DAG("d", default_args={"conn_id": "postgres_default"}, params={"n": 3}):
            dialect, summed = upsert(), total()
            chain(
                SQLExecuteQueryOperator(
                    task_id="create", sql="CREATE TABLE sale (id int PRIMARY KEY, amount int)"
                ),
                SQLExecuteQueryOperator(task_id="fill", sql="fill.sql"),
                dialect,
                SQLColumnCheckOperator(
                    task_id="check", table="sale",
                    column_mapping={"amount": {"max": {"equal_to": 7}}}
                ),
                BranchSQLOperator(
                    task_id="branch",
                    sql="SELECT count(*) = 2 FROM sale",
                    follow_task_ids_if_true=["total"],
                    follow_task_ids_if_false=["alarm"],
                ),
                [summed, task(task_id="alarm")(print)()],
            )
            report([dialect, summed])
    """)
    assert reported == ["PostgresDialect", [[10]]]
    assert site.run.states["alarm"] == "skipped"
    assert "WARNING" not in site.run.log("fill")  # as from a lineage collector that does not fit


def test_a_failed_check_fails_its_task(site, warehouse):
    site.start("""
        from airflow.providers.common.sql.operators.sql import SQLValueCheckOperator
        with DAG("d"):
            SQLValueCheckOperator(
                task_id="check", conn_id="postgres_default", sql="SELECT 41", pass_value=42
            )
    """)
    site.finish("failed")
    assert "Pass value:42" in site.run.log("check")


def test_a_deferred_sql_sensor_sees_a_row_arrive(site, warehouse):
    with psycopg.connect(warehouse, autocommit=True) as connection:
        connection.execute("CREATE TABLE landed (id int)")
        run = site.start("""
            from airflow.providers.common.sql.sensors.sql import SqlSensor
            with DAG("d"):
                SqlSensor(
                    task_id="wait", conn_id="postgres_default", sql="SELECT id FROM landed",
                    deferrable=True, poke_interval=0.2,
                )
        """)
        run.await_state("wait", "deferred")
        connection.execute("INSERT INTO landed VALUES (1)")
    site.finish()


def test_the_dropped_operators_of_mysql_and_postgres_and_a_deferred_transfer(
    site, warehouse, mariadb
):
    mariadb.sql("CREATE DATABASE shop")
    site.connect("shop", conn_type="mysql", host="127.0.0.1", port=mariadb.port, login="tester")
    site.connect(
        "source",
        conn_type="mysql",
        host="127.0.0.1",
        port=mariadb.port,
        login="tester",
        schema="shop",
    )
    reported = site.succeed("""
        from airflow.operators.mysql_operator import MySqlOperator
        from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer
        from airflow.providers.postgres.operators.postgres import PostgresOperator

        with DAG("d", default_args={"mysql_conn_id": "shop"}):
            read = PostgresOperator(task_id="read", sql="SELECT id FROM copied ORDER BY id")
            chain(
                MySqlOperator(task_id="create", database="shop", sql="CREATE TABLE t (id int)"),
                MySqlOperator.partial(
                    task_id="fill", database="shop", sql="INSERT INTO t VALUES (%s)"
                ).expand(parameters=[[1], [2], [3]]),
                PostgresOperator(task_id="prepare", sql="CREATE TABLE copied (id int)"),
                GenericTransfer(
                    task_id="copy", sql="SELECT id FROM t ORDER BY id", destination_table="copied",
                    source_conn_id="source", destination_conn_id="postgres_default",
                    page_size=2, deferrable=True,
                ),
                read,
            )
            report(read.output)
    """)
    assert reported == [[1], [2], [3]]
    assert site.deferrals() >= 2
