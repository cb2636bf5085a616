"""What to tell code that would change one of Airflow's tables."""

from tradewind.sdk.exceptions import UnsupportedFeature

_INSTEAD = {
    "connection": "Use `tradewind connections add` or `import`, or the REST API.",
    "dag": "Use `tradewind dags pause`, `unpause` or `delete`, or the REST API.",
    "dag_run": (
        "Start a run with TriggerDagRunOperator. Clear, mark or delete one with the `tradewind` "
        "command or the REST API."
    ),
    "dag_tag": "Set the tags in the DAG's file.",
    "slot_pool": "Use `tradewind pools set` or `delete`, or the REST API.",
    "task_instance": (
        "Raise AirflowSkipException or AirflowFailException in the task. Clear or mark others "
        "with the `tradewind` command or the REST API."
    ),
    "variable": "Use Variable.set or Variable.delete.",
    "xcom": "Use ti.xcom_push, XCom.delete or XCom.clear.",
}


def of_change(table: str) -> UnsupportedFeature:
    return UnsupportedFeature(
        f"DAG code cannot change the table {table} in Tradewind. {_INSTEAD[table]}"
    )
