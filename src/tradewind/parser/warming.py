"""Doing once, before forking, the first-time work that every parse would otherwise repeat."""

from contextlib import suppress
from datetime import UTC, datetime

from tradewind.loader.checks import check
from tradewind.loader.specs import describe
from tradewind.model.errors import TradewindError
from tradewind.operators.python import PythonOperator
from tradewind.parser.arguments import checksums_of
from tradewind.sdk.dag import DAG

_ROUNDS = 10  # Python specializes a function's code after eight calls


def warm_up() -> None:
    """Builds decoders, patterns and signatures. It must load no plugin or policy."""
    with suppress(TradewindError):  # a setting is wrong, which each parse will report
        for _ in range(_ROUNDS):
            with DAG("example", schedule=None, start_date=datetime.now(UTC)) as dag:
                describe(dag)  # while it has no task, as those are asked for their plugins' links
                first, second = (PythonOperator(task_id=n, python_callable=warm_up) for n in "ab")
                first.set_downstream(second)
            check(dag)
            checksums_of({dag.dag_id: dag})
