"""Where an `ExternalTaskMarker` points, in one run."""

from datetime import datetime
from types import SimpleNamespace
from typing import NamedTuple

from tradewind.model.errors import TradewindError
from tradewind.model.records import RunRecord
from tradewind.model.spec import Marker
from tradewind.operations import inputs


class Target(NamedTuple):
    dag_id: str
    task_id: str
    logical_date: datetime | None


def target_of(marker: Marker, task_id: str, run: RunRecord) -> Target:
    """Its templates get the run's dates and the standard macros: no code of the user's runs."""
    from tradewind.sdk import macros, templates
    from tradewind.sdk.timezone import coerce_datetime

    names = "logical_date", "data_interval_start", "data_interval_end", "run_after"
    dates = {name: coerce_datetime(getattr(run, name)) for name in names}
    dates["execution_date"] = date = dates["logical_date"]
    context = {
        **dates,
        **{style: formatted(date) for style, formatted in macros.FILTERS.items()},
        "dag_run": SimpleNamespace(dag_id=run.dag_id, run_id=run.run_id, **dates),
        "run_id": run.run_id,
        "macros": macros,
    }
    environment = templates.environment(None, native=False)
    try:
        dag_id, its_task, text = (
            environment.from_string(each).render(context).strip()
            for each in (marker.dag_id, marker.task_id, marker.logical_date)
        )
        return Target(dag_id, its_task, inputs.moment(text) if text else None)
    except Exception as error:
        raise TradewindError(
            f"The marker {run.dag_id}.{task_id} cannot be followed from the run's dates and the "
            f"standard macros alone: {error}. Add --no-markers, and clear the other DAG by itself."
        ) from None
