"""What a task is doing that has an attempt, or sleeps between two."""

import json
from datetime import datetime

from tradewind.model.records import AttemptRecord, RunRecord, TaskRecord
from tradewind.model.states import AttemptState, Outcome, TaskState
from tradewind.operations.why import services
from tradewind.operations.why.case import Case
from tradewind.operations.why.reason import Reason
from tradewind.operations.why.words import command, name_of, span, task_command
from tradewind.protocol.handoff import Handoff
from tradewind.store import attempts, launches, prompts


def of_busy(case: Case, run: RunRecord, task: TaskRecord) -> Reason:
    name = f"Task {name_of(task)}"
    of_try = attempts.of_try(case.connection, task)
    attempt = next((each for each in of_try if each.id == task.attempt), None)
    if task.stopping_as:
        fate = "run again" if task.stopping_as is TaskState.RESTARTING else f"be {task.stopping_as}"
        text = f"{name} is being stopped, and will then {fate}."
        return Reason("stopping", text, because=services.of_worker(case, attempt))
    if not attempt or attempt.state is AttemptState.ENDED:
        return Reason(
            "starting", f"{name} has just ended an attempt, of which the scheduler is to hear."
        )
    if asked := next((p for p in prompts.still_open(case.connection) if p.task == task.key), None):
        answer = task_command("prompts", "answer", run, task)
        cure = f"{answer} --choose {'|'.join(asked.prompt.options)}"
        text = f"{name} waits for a person to answer: {asked.prompt.subject}"
        return Reason("prompt", text, cure, needs_person=True)
    if task.state is TaskState.DEFERRED:
        return _of_deferred(case, run, task)
    if attempt.state is AttemptState.QUEUED:
        return _of_queued(case, name, attempt, of_try[-2:-1])
    worker = attempts.worker_of(case.connection, attempt.id)
    account = attempts.account_of(case.connection, attempt.id)
    hosts = (e.description.host for e in case.services if e.description.worker == worker)
    host = next(hosts, account and account.host)
    began = task.start_date or attempt.started_at or case.now
    text = f"{name} has been running for {span(case.now - began)}{f' on {host}' if host else ''}."
    inspect = task_command("tasks", "inspect", run, task)
    if account and (stall := account.stall):
        text += f" It has stalled, and done nothing for {span(case.now - stall.since)}."
        cure = (
            f"To see its stack and sockets: {inspect}\n"
            "If the wait is in vain, clear the task. kill_on_stall=True would end such a try."
        )
        text += f"\nWhen that was found, it was {stall.headline}"
        return Reason("stalled", text, cure, services.of_worker(case, attempt))
    cure = f"To see what it waits for: {inspect}"
    return Reason(
        "running", text, cure, services.of_worker(case, attempt), case.log_tail(run, task, 2)
    )


def of_sleeper(case: Case, run: RunRecord, task: TaskRecord, until: datetime) -> Reason:
    name, when = f"Task {name_of(task)}", case.when(until)
    if task.state is TaskState.UP_FOR_RESCHEDULE:
        text = f"{name} is waiting for something, and looks again at {when}."
        return Reason("sensor", text, log_tail=_last_words(case, run, task))
    text = f"{name} failed try {task.try_number}, and is retried at {when}. {task.error or ''}"
    retry = task_command("tasks", "run", run, task)
    return Reason("retry_delay", text.rstrip(), f"To retry now: {retry}")


def _of_queued(
    case: Case, name: str, attempt: AttemptRecord, before: list[AttemptRecord]
) -> Reason:
    text = (
        f"{name} has its slots, and has waited {span(case.now - attempt.queued_at)} for a worker."
    )
    because = services.of_worker(case, attempt)
    if attempt.error:  # as its executor has noted
        because.append(Reason("held_up", attempt.error))
    for last in before:
        if last.outcome is Outcome.NOT_STARTED and last.error:
            because.append(Reason("false_start", f"It was offered before in vain. {last.error}"))
    return Reason("queued", text, None if because else "If this lasts: tradewind health", because)


def _of_deferred(case: Case, run: RunRecord, task: TaskRecord) -> Reason:
    stored = task.resumes and launches.handoff_of(case.connection, task.resumes)
    handoff = Handoff.decode(stored) if stored else Handoff(method_name="")
    # Not its arguments, which may hold secrets. The log says what the task has cared to say.
    trigger = handoff.trigger_class.rpartition(".")[2] or "trigger"
    waited = span(case.now - (task.start_date or case.now))
    text = f"Task {name_of(task)} has waited {waited} for its {trigger}, and holds no slot."
    if handoff.deadline:
        text += f" It gives up at {case.when(handoff.deadline)}."
    cure = None
    if handoff.trigger_class.startswith("tradewind."):
        arguments = json.loads(handoff.trigger_kwargs)
        if other := arguments.get("external_dag_id") or arguments.get("dag_id"):
            cure = f"Ask of the DAG that it waits for: {command('why', other)}"
    return Reason("sensor", text, cure, services.of_triggerer(case), _last_words(case, run, task))


def _last_words(case: Case, run: RunRecord, task: TaskRecord) -> list[str]:
    own = [line for line in case.log_tail(run, task, 5) if "gives up its slot" not in line]
    return own[-2:]
