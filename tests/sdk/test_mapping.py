import pytest

from tradewind import DAG, task, task_group
from tradewind.loader import describe
from tradewind.model.records import TaskRecord
from tradewind.model.spec import CombinedLength, FixedLength, OutputLength
from tradewind.model.states import TaskState
from tradewind.operators import BashOperator, EmptyOperator
from tradewind.protocol.requests import GetXComs


@task
def pair(a, b="-"):
    return a, b


def output_of(task_id):
    return EmptyOperator(task_id=task_id).output


def results(bench, dag, count, task_id="pair"):
    return [bench.value(dag, task_id, map_index=index) for index in range(count)]


def spec_of(dag, task_id):
    return next(spec for spec in describe(dag).tasks if spec.task_id == task_id)


def test_the_last_argument_of_a_product_changes_fastest(bench):
    with DAG("d") as dag:
        pair.expand(a=output_of("numbers"), b=["x", "{{ ds }}"])
    bench.push("numbers", [1, 2])
    assert results(bench, dag, 4) == [(1, "x"), (1, "2024-03-05"), (2, "x"), (2, "2024-03-05")]
    parts = OutputLength("numbers"), FixedLength(2)
    assert spec_of(dag, "pair").map_length == CombinedLength("product", parts)


def test_of_what_comes_from_a_task_only_the_rows_of_expand_kwargs_are_rendered(bench):
    with DAG("d") as dag:
        pair.expand_kwargs(output_of("rows"))
        BashOperator.partial(task_id="shell").expand(bash_command=output_of("commands"))
    bench.push("rows", [{"a": "{{ ds }}"}]), bench.push("commands", ["echo '{{ ds }}' a.sh"])
    assert results(bench, dag, 1) == [("2024-03-05", "-")]
    assert results(bench, dag, 1, "shell") == ["{{ ds }} a.sh"]


def test_zip_map_and_concat_combine(bench):
    with DAG("d") as dag:
        left, right = output_of("left"), output_of("right")
        pair.expand(a=left.map(str.upper).concat(right).zip(right, fillvalue=0))
    bench.push("left", ["a", "b"]), bench.push("right", [9])
    assert [a for a, _ in results(bench, dag, 3)] == [("A", 9), ("B", 0), (9, 0)]
    assert spec_of(dag, "pair").upstream == ("left", "right")


def test_a_mapped_operator_gets_default_args_and_its_own_id(bench):
    with DAG("d", default_args={"retries": 2, "env": {"WHO": "me"}}) as dag:
        BashOperator.partial(task_id="t").expand(bash_command=["echo $WHO {{ task.task_id }}"])
    assert results(bench, dag, 1, "t") == ["me t"]
    assert (dag.task_ids, spec_of(dag, "t").retries) == (["t"], 2)


def test_a_task_mapped_over_a_mapped_one_fetches_only_its_own_item(bench):
    with DAG("d") as dag:
        pair.expand(a=pair.override(task_id="first").expand(a=[1, 2, 3]))
    reports = [bench.run(dag, "first", map_index=index) for index in range(3)]
    assert [report.map_length for report in reports] == [1, 1, 1]
    assert bench.value(dag, "pair", map_index=2) == ((3, "-"), "-")
    assert [(type(r), r.offset, r.limit) for r in bench.asked] == [(GetXComs, 2, 1)]


def test_expanded_ti_count_leaves_out_what_a_shorter_list_has_removed(bench):
    with DAG("d", airflow_rules=2) as dag:
        task(lambda a, expanded_ti_count: expanded_ti_count, task_id="t").expand(a=output_of("n"))
    bench.push("n", [1, 2])
    bench.tasks = [
        TaskRecord(run=0, task_id="t", map_index=0, state=TaskState.RUNNING),
        TaskRecord(run=0, task_id="t", map_index=1),
        TaskRecord(run=0, task_id="t", map_index=2, stopping_as=TaskState.REMOVED),
        TaskRecord(run=0, task_id="t", map_index=3, state=TaskState.REMOVED),
    ]
    assert results(bench, dag, 1, "t") == [2]


def test_a_reduce_reads_every_result_in_pages(bench):
    with DAG("d") as dag:
        task(lambda values: (sum(values), len(values), values[-1]), task_id="total")(
            pair.expand(a=[1])
        )
    for index in range(1200):
        bench.push("pair", index, map_index=index)
    assert bench.value(dag, "total") == (sum(range(1200)), 1200, 1199)
    assert len(bench.asked) < 10


def test_in_a_mapped_group_each_index_sees_its_own_upstream(bench):
    @task_group
    def group(item):
        pair.override(task_id="second")(pair(item))

    with DAG("d") as dag:
        group.expand(item=output_of("items"))
    bench.push("items", ["x", "y"])
    results(bench, dag, 2, "group.pair")
    assert bench.value(dag, "group.second", map_index=1) == (("y", "-"), "-")
    second = spec_of(dag, "group.second")
    assert (second.mapped_group, second.map_length) == ("group", OutputLength("items"))


@pytest.mark.parametrize(
    ("value", "length", "error"),
    [
        ({"a": 1, "b": 2}, 2, ""),
        ([], 0, ""),
        ("text", None, "Return a list or a dict"),
        (None, None, "left nothing"),
        ([1, 2, 3], None, "[core] max_map_length"),
    ],
)
def test_a_task_that_is_mapped_over_reports_its_length(bench, monkeypatch, value, length, error):
    monkeypatch.setenv("TRADEWIND__CORE__MAX_MAP_LENGTH", "2")
    with DAG("d") as dag:
        pair.expand(a=task(lambda: value, task_id="source")())
    report = bench.run(dag, "source")
    assert report.map_length == length
    assert error in (report.error or "")


@pytest.mark.parametrize(
    ("mistake", "cure"),
    [
        (lambda: pair.expand(a="text"), "partial"),
        (lambda: pair.expand(c=[1]), "unexpected keyword argument 'c'"),
        (lambda: pair.partial(a=1).expand(a=[1]), "both shared and mapped"),
        (lambda: pair.expand(a=output_of("t")["key"]), "only over what 't' returns"),
        (lambda: BashOperator.partial(task_id="t").expand(pool=["a"]), "partial"),
        (lambda: BashOperator.partial(task_id="t").expand(bash_comand=[""]), "'bash_command'"),
        (lambda: task_group("g")(lambda a: pair.expand(a=[1])).expand(a=[1]), "nested"),
    ],
)
def test_a_mapping_that_cannot_work_is_refused_at_import(bench, mistake, cure):
    with DAG("d"), pytest.raises((TypeError, ValueError, NotImplementedError), match=cure):
        mistake()


@pytest.mark.parametrize(("rules", "of_task"), [(2, None), (3, [])])
def test_no_results_arrive_as_they_do_on_airflow(bench, rules, of_task):
    with DAG("d", airflow_rules=rules) as dag:
        grouped = task_group("group")(lambda a: pair(a)).expand(a=[])
        pair.override(task_id="reduce")(pair.expand(a=[]), grouped)
    assert bench.value(dag, "reduce") == (of_task, None)
