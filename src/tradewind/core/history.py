"""How long each task of a DAG takes, from its recent runs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tradewind.model.slas import PastRun
from tradewind.model.spec import DagSpec, TaskSpec
from tradewind.model.states import TriggerRule

RUNS_TO_WARN = 3

_FEWEST_READ, _MOST_READ, _ROWS_READ = 4, 10, 3000
_NEEDS_ONE = TriggerRule.ONE_SUCCESS, TriggerRule.ONE_FAILED, TriggerRule.ONE_DONE


class Pace(NamedTuple):
    """In seconds. A task with no history is taken to need none."""

    lead: float = 0  # from its upstreams' end to its last try: slots, earlier tries and delays
    first: float = 0  # from then until one instance has ended
    tail: float = 0  # and until all have, for each instance
    instances: float = 1
    ends_after: float = 0  # the moment at which its run was due
    longest: float = 0  # that it has ever taken
    runs: int = 0

    def work(self, instances: float) -> float:
        """Instances that all ran at once leave no tail, so more of them add nothing."""
        return self.first + self.tail * instances if instances else 0


class History(NamedTuple):
    runs: int
    usual: dict[str, Pace]  # medians
    brisk: dict[str, Pace]  # lower quartiles, of the tasks that have enough runs to warn by


def runs_to_read(spec: DagSpec) -> int:
    """Fewer of a large DAG, as the scheduler waits while they are read."""
    return max(_FEWEST_READ, min(_MOST_READ, _ROWS_READ // max(len(spec.tasks), 1)))


def summarize(spec: DagSpec, past: Sequence[PastRun]) -> History:
    history = History(len(past), {}, {})
    for task in spec.tasks:
        if samples := list(_samples(task, past)):
            history.usual[task.task_id] = _quantile(samples, 0.5)
        if len(samples) >= RUNS_TO_WARN:
            history.brisk[task.task_id] = _quantile(samples, 0.25)
    return history


def waits_for(task: TaskSpec) -> tuple[str, ...]:
    is_free = task.trigger_rule is TriggerRule.ALWAYS
    return () if is_free else (*task.upstream, *task.teardown_scope)


def needs_one(task: TaskSpec) -> bool:
    return task.trigger_rule in _NEEDS_ONE


def _samples(task: TaskSpec, past: Sequence[PastRun]) -> Iterator[Pace]:
    for run in past:
        if span := run.spans.get(task.task_id):
            ends = [run.spans[name].last_end for name in waits_for(task) if name in run.spans]
            ready = (min if needs_one(task) else max)(ends, default=run.start)
            yield Pace(
                lead=(span.first_start - ready).total_seconds(),
                first=(span.first_end - span.first_start).total_seconds(),
                tail=(span.last_end - span.first_end).total_seconds() / span.instances,
                instances=span.instances,
                ends_after=(span.last_end - run.run_after).total_seconds(),
                longest=(span.last_end - span.first_start).total_seconds(),
            )


def _quantile(samples: list[Pace], share: float) -> Pace:
    columns = [sorted(column) for column in zip(*samples, strict=True)]
    lead, first, tail, instances, ends_after, *_ = (
        column[int(share * (len(column) - 1))] for column in columns
    )
    longest = max(sample.longest for sample in samples)
    return Pace(lead, first, tail, instances, ends_after, longest, len(samples))
