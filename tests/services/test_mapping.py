"""What an instance of a mapped task reads of the result that it is mapped over."""


def test_each_instance_reads_its_own_item_and_not_the_whole(home):
    home.write("""
        with DAG("d"):
            @task
            def rows():
                return [{"n": n} for n in range(3)]

            @task
            def names():
                return {"a": 1, "b": (2,)}

            @task
            def gate():
                hold("gate")

            @task
            def use(value):
                note("use", value=repr(value))

            listed, named = rows(), names()
            [listed, named] >> gate() >> use.expand(value=listed.zip(named).concat(listed))
    """)
    home.start()
    run = home.trigger()
    home.await_note("gate")
    home.sql("update tw_xcom set value = 'not to be read'")
    home.open("gate")

    assert run.await_end() == "success"
    assert sorted(note["value"] for note in home.notes("use")) == [
        "({'n': 0}, ('a', 1))",
        "({'n': 1}, ('b', (2,)))",
        *(repr({"n": n}) for n in range(3)),
    ]


def test_a_result_that_has_been_replaced_is_read_as_it_now_is(home):
    home.write("""
        from airflow.models import XCom

        with DAG("d"):
            @task
            def rows():
                return list(range(8))

            @task
            def replace(run_id):
                value = list("abcdefgh")
                XCom.set("return_value", value, dag_id="d", task_id="rows", run_id=run_id)

            @task
            def use(value):
                note("use", value=list(value))

            listed = rows()
            listed >> replace() >> [use.expand(value=listed), use(listed.map(str.upper))]
    """)
    home.start()

    assert home.trigger().await_end() == "success"
    values = sorted("".join(note["value"]) for note in home.notes("use"))
    assert values == ["ABCDEFGH", *"abcdefgh"]
