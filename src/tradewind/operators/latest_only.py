"""A task that keeps runs of the past from going further."""

from tradewind.sdk.branching import BaseBranchOperator, Choice
from tradewind.sdk.context import Context
from tradewind.sdk.timezone import utcnow


class LatestOnlyOperator(BaseBranchOperator):
    """Skips the tasks directly below it, unless the run is the latest or was triggered by hand."""

    def choose_branch(self, context: Context) -> Choice:
        run = context["dag_run"]
        if not run.external_trigger and (end := run.data_interval_end):
            next_due = self.dag.following_schedule(end)
            if next_due and not end < utcnow() <= next_due:
                return []
        return sorted(self.downstream_task_ids)
