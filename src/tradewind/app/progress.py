"""What `dags test` shows: each change of state, the tasks' output, and how it all ended."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from tradewind.core.changes import Changes
from tradewind.logs import paths
from tradewind.model.records import UNMAPPED, AttemptRecord, RunRecord, TaskKey, TaskRecord
from tradewind.model.states import RunState, TaskState
from tradewind.protocol.launch import Launch

_COLOURS = {
    TaskState.RUNNING: "cyan",
    TaskState.SUCCESS: "green",
    TaskState.FAILED: "bold red",
    TaskState.UPSTREAM_FAILED: "red",
    TaskState.UP_FOR_RETRY: "yellow",
    TaskState.SKIPPED: "magenta",
}
_TOO_BRIEF_TO_SHOW = (None, TaskState.SCHEDULED, TaskState.QUEUED)
_LONGEST_LINE = 2**16
_NAMED_IN_A_LIST = 10


class Progress:
    def __init__(self, *, in_process: bool = False) -> None:
        """Tasks that run `in_process` print for themselves, and have no log."""
        self._in_process = in_process
        self._console = Console(soft_wrap=True, highlight=False)
        self._shown: dict[TaskKey, tuple[TaskState | None, int]] = {}
        self._part_lines: dict[int, bytes] = {}  # by attempt

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Text(text, style))

    def note(self, changes: Changes) -> None:
        for run in changes.new_runs.values():
            self.say(f"Testing {run.dag_id}, as run {run.run_id}", "bold")
        for key, task in (changes.new_tasks | changes.tasks).items():
            now = task.state, task.try_number
            if self._in_process and task.state is TaskState.RUNNING:
                continue  # `starting` has said so, before the task's output or a debugger's prompt
            if task.state not in _TOO_BRIEF_TO_SHOW and self._shown.get(key) != now:
                assert task.state
                self._shown[key] = now
                self._show(task.state, _name(task) + _detail(task))

    def starting(self, launch: Launch) -> None:
        again = f" (try {launch.try_number})" if launch.try_number > 1 else ""
        self._show(TaskState.RUNNING, _name(launch) + again)

    def output(self, launch: Launch, data: bytes) -> None:
        *lines, rest = (self._part_lines.pop(launch.attempt, b"") + data).split(b"\n")
        if data and len(rest) < _LONGEST_LINE:
            self._part_lines[launch.attempt] = rest
        elif rest:
            lines.append(rest)
        name = launch.run.dag_id if launch.of_run else _name(launch)
        if lines:
            self.say("\n".join(f"  {name} | {x.decode(errors='replace')}" for x in lines), "dim")

    def summarise(
        self, run: RunRecord, tasks: Sequence[TaskRecord], callbacks: Sequence[AttemptRecord]
    ) -> None:
        assert run.end_date
        took = (run.end_date - (run.start_date or run.end_date)).total_seconds()
        counts = Counter(task.state or "not run" for task in tasks).most_common()
        tally = ", ".join(f"{count} {state}" for state, count in counts) or "no tasks"
        succeeded = run.state is RunState.SUCCESS
        verdict = (
            f"\n{run.dag_id} {'succeeded' if succeeded else 'failed'} in {took:.1f} s: {tally}"
        )
        self.say(verdict, "bold green" if succeeded else "bold red")
        if run.error or run.reason not in ("success", "task_failure"):
            self.say(f"  {run.error or run.reason}")
        for task in tasks:
            if task.state is TaskState.FAILED:
                log = paths.of_try(run.dag_id, run.run_id, *task.key[1:], task.try_number)
                where = "" if self._in_process else f"\n    Log: {log}"
                self.say(f"  {_name(task)} failed: {task.error or 'It was stopped.'}{where}")
        if held := [_name(task) for task in tasks if task.state is TaskState.UPSTREAM_FAILED]:
            more = ", ..." if len(held) > _NAMED_IN_A_LIST else ""
            self.say(f"  Not run because of that: {', '.join(held[:_NAMED_IN_A_LIST])}{more}")
        for callback in callbacks:
            if callback.error:
                owner = run.dag_id if callback.of_run else _name(callback)
                self.say(f"  {callback.callback} of {owner} failed: {callback.error}")

    def _show(self, state: TaskState, text: str) -> None:
        label = Text(f"{state:<17} ", _COLOURS.get(state, "blue"))
        self._console.print(label + Text(text, "default"))


def _name(task: TaskRecord | AttemptRecord | Launch) -> str:
    return task.task_id if task.map_index == UNMAPPED else f"{task.task_id}[{task.map_index}]"


def _detail(task: TaskRecord) -> str:
    if task.wake_at:
        why = f": {task.error}" if task.error else ""
        return f" (next at {task.wake_at:%H:%M:%S} UTC){why}"
    if task.state is TaskState.SUCCESS and task.start_date and task.end_date:
        return f" ({(task.end_date - task.start_date).total_seconds():.2f} s)"
    if task.state is TaskState.RUNNING and task.try_number > 1:
        return f" (try {task.try_number})"
    return f": {task.error}" if task.error else ""
