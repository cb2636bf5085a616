"""A DAG file for `mypy --strict`. Each `type: ignore` marks a slip that mypy must go on finding."""

import sys
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, assert_type

from tradewind import (
    DAG,
    BaseNotifier,
    BaseOperator,
    Context,
    Label,
    Param,
    PokeReturnValue,
    TaskGroup,
    TriggerRule,
    XComArg,
    chain,
    chain_linear,
    dag,
    get_current_context,
    literal,
    setup,
    task,
    task_group,
    teardown,
)
from tradewind.operators import BashOperator, EmptyOperator, PythonOperator
from tradewind.operators.interpreters import PythonVirtualenvOperator


class Greet(BaseOperator):
    template_fields = ("name",)

    def __init__(self, *, name: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.name = name

    def execute(self, context: Context) -> str:
        return f"Hello, {self.name}, on {context['ds']}"


class Chat(BaseNotifier):
    def notify(self, context: Context) -> None:
        self.log.info("%s failed", context["ti"].task_id)


@task
def names() -> list[str]:
    return ["a", "b"]


@task(retries=2, retry_delay=timedelta(minutes=1), on_failure_callback=Chat())
def measure(name: str, unit: str = "rows") -> dict[str, int]:
    return {unit: len(name)}


@task.run_if(lambda context: context["params"]["limit"] > 0)
@task(trigger_rule=TriggerRule.NONE_FAILED)
async def total(sizes: Sequence[dict[str, int]]) -> int:
    return len(sizes) + int(get_current_context()["params"]["limit"])


@task.branch
def choose() -> str:
    return "left"


@task.bash
def say(word: str) -> str:
    return f"echo {word}"


@task.sensor(poke_interval=5)
def arrived() -> PokeReturnValue:
    return PokeReturnValue(is_done=True, xcom_value=1)


@task.virtualenv(requirements=["tiny"])
def isolated(n: int) -> int:
    return n


@task.external_python(sys.executable)
def elsewhere(n: int) -> int:
    return n


@setup
def start() -> str:
    return "cluster"


@teardown(on_failure_fail_dagrun=True)
def stop(cluster: str) -> None:
    print(cluster)


@task_group(default_args={"retries": 1})
def per_name(name: str) -> XComArg:
    return measure(name)["rows"]


@task_group
def finishing(word: str) -> None:
    say(word) >> EmptyOperator(task_id="done")


@dag(schedule="@daily", start_date=datetime(2024, 1, 1))
def decorated(unit: str = "rows") -> None:
    total(measure.partial(unit=unit).expand(name=names()))


assert_type(decorated("bytes"), DAG)
assert_type(measure.function("plain call"), dict[str, int])
assert_type(elsewhere.override(task_id="other").function(1), int)

with DAG("typed", schedule=timedelta(hours=1), params={"limit": Param(5, type="integer")}) as main:
    assert_type(main, DAG)
    listed = names()
    with stop(start()):
        measure.override(task_id="rows").expand_kwargs(listed.map(lambda name: {"name": name}))
    say.expand(word=listed.concat(listed).zip(listed, fillvalue=None))
    assert_type(per_name(listed), XComArg)
    assert_type(per_name.override(group_id="each").expand(name=listed), XComArg)
    assert_type(finishing(listed), TaskGroup)

    left = BashOperator(task_id="left", bash_command=say("x"), env={"A": listed, "B": "b"})
    right = PythonOperator(task_id="right", python_callable=print, op_args=left.output)
    greetings = Greet.partial(task_id="greet").expand(name=listed)
    with TaskGroup("group") as group:
        isolated(arrived()) >> elsewhere(1)
        PythonVirtualenvOperator(task_id="env", python_callable=names.function, requirements=listed)
    assert_type(choose() >> Label("either") >> [left, right] >> group, TaskGroup)
    assert_type([left, greetings, listed] >> right, PythonOperator)
    chain(listed, [left, greetings], BashOperator(task_id="raw", bash_command=literal("ls a.sh")))
    chain_linear([left, greetings.output], [group, right])


def slips() -> None:
    measure.function(1)  # type: ignore[arg-type]
    decorated(units="rows")  # type: ignore[call-arg]
    left >> "right"  # type: ignore[type-var]
    BashOperator(task_id="t", bash_command="true", skip_on_exit_code="1")  # type: ignore[arg-type]
    task.run_if(lambda context: True)(print)  # type: ignore[arg-type]
