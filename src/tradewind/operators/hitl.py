"""Tasks that wait for a person's answer, which `tradewind prompts answer` gives."""

import json
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, NoReturn
from urllib.parse import urlencode, urlsplit, urlunsplit

from tradewind.model.prompts import Person, Prompt, Response
from tradewind.model.records import TaskKey
from tradewind.operators.deferrable import DataTrigger
from tradewind.operators.exceptions import HITLRejectException, HITLTimeoutError
from tradewind.protocol.requests import FindUnanswered, GetResponse, PutPrompt
from tradewind.protocol.runtime import ask
from tradewind.sdk.arguments import as_list
from tradewind.sdk.branching import BranchMixIn, SkipMixin
from tradewind.sdk.context import Context
from tradewind.sdk.exceptions import AirflowFailException, TaskDeferralTimeout
from tradewind.sdk.operator import BaseOperator
from tradewind.sdk.options import Callbacks
from tradewind.sdk.params import ParamsDict
from tradewind.sdk.triggers import TriggerEvent

_POLL_INTERVAL = 1.0


@dataclass
class HITLTrigger(DataTrigger):
    """Fires when a task's prompt is no longer open."""

    task: TaskKey

    async def run(self) -> AsyncIterator[TriggerEvent]:
        await self._first_answer(_each_is_closed, self.task, _POLL_INTERVAL)
        yield TriggerEvent(None)


def _each_is_closed(tasks: Sequence[TaskKey]) -> list[bool | None]:
    unanswered = set(ask(FindUnanswered()))
    return [None if task in unanswered else True for task in tasks]


class HITLOperator(BaseOperator):
    """Asks a person to choose among `options`, and to fill in `params`. The answer is its XCom."""

    template_fields: Collection[str] = ("subject", "body")
    _waits_off_the_clock = True  # `execution_timeout` does not run while a person thinks

    def __init__(
        self,
        *,
        subject: str,
        options: Sequence[str],
        body: str | None = None,
        defaults: str | Sequence[str] | None = None,
        multiple: bool = False,
        params: Mapping[str, Any] | None = None,
        notifiers: Callbacks = None,
        assigned_users: Mapping[str, str] | Iterable[Mapping[str, str]] | None = None,
        response_timeout: timedelta | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(params=params, **kwargs)
        self.subject, self.body = subject, body
        self.options, self.defaults = list(options), as_list(defaults) or None
        self.multiple, self.notifiers = multiple, as_list(notifiers)
        self.assigned_users = as_list(assigned_users) or None
        self._form = ParamsDict(params)  # without the DAG's
        # Airflow 3.1 had only `execution_timeout` for this.
        self.response_timeout = response_timeout or self.execution_timeout
        if not response_timeout:
            self.execution_timeout = None
        if not self.options:
            raise ValueError(f"Give task {self.task_id!r} at least one of `options`.")
        if self.defaults and (fault := self._prompt().fault_in(self.defaults)):
            raise ValueError(f"The defaults of task {self.task_id!r} are wrong. {fault}")

    def execute(self, context: Context) -> Any:
        ti = context["ti"]
        if ti.test_mode:
            raise AirflowFailException("Nobody can answer under `tasks test`. Use `dags test`.")
        ask(PutPrompt(task=_key_of(context), prompt=self._prompt()))
        index = f" --map-index {ti.map_index}" if ti.map_index >= 0 else ""
        command = f"tradewind prompts answer {ti.dag_id} {ti.task_id} {ti.run_id}{index}"
        self.log.info("%s\nAnswer with: %s -c %s", self.subject, command, "|".join(self.options))
        for notifier in self.notifiers:
            notifier(context)
        trigger = HITLTrigger(_key_of(context))
        self.defer(trigger=trigger, method_name="_read_answer", timeout=self.response_timeout)

    def execute_complete(self, context: Context, event: dict[str, Any]) -> Any:
        return event

    def generate_link_to_ui(
        self,
        *,
        task_instance: Any,
        base_url: str | None = None,
        options: str | Sequence[str] | None = None,
        params_input: Mapping[str, Any] | None = None,
    ) -> str:
        """`ti.log_url`, with an answer in its query."""
        link = urlsplit(str(task_instance.log_url))
        if base_url:
            link = link._replace(scheme=urlsplit(base_url).scheme, netloc=urlsplit(base_url).netloc)
        answer = {"_options": as_list(options), **(params_input or {})}
        return urlunsplit(link._replace(query=urlencode(answer, doseq=True)))

    @staticmethod
    def generate_link_to_ui_from_context(*, context: Context, **link: Any) -> str:
        url: str = context["task"].generate_link_to_ui(task_instance=context["ti"], **link)
        return url

    def _prompt(self) -> Prompt:
        return Prompt(
            subject=str(self.subject),
            body=self.body and str(self.body),
            options=tuple(self.options),
            defaults=tuple(self.defaults or ()),
            multiple=self.multiple,
            params=self._form.to_json(),
            assigned=tuple(Person(str(u["id"]), u["name"]) for u in self.assigned_users or ()),
        )

    def _raise_deferral_error(self, context: Context, error: Exception) -> Any:
        if not isinstance(error, TaskDeferralTimeout):
            raise error
        return self._read_answer(context, None)

    def _read_answer(self, context: Context, event: None) -> Any:
        # Stored as the answer unless there is one, so that a late one is refused and not lost.
        otherwise = Response(
            options=tuple(self.defaults or ()),
            params=json.dumps(self._form.dump(), default=str),
            at=datetime.now(UTC),
        )
        response = ask(GetResponse(task=_key_of(context), otherwise=otherwise))
        if not response or not response.options:
            raise HITLTimeoutError(
                f"Nobody answered within {self.response_timeout}, and the task has no defaults."
            )
        by = response.by
        self.log.info("%s chose %s.", by.name if by else "Time", ", ".join(response.options))
        answer = {
            "chosen_options": list(response.options),
            "params_input": json.loads(response.params),
            "responded_at": response.at,
            "responded_by_user": by and {"id": by.id, "name": by.name},
        }
        return self.execute_complete(context, answer)


class HITLEntryOperator(HITLOperator):
    """Asks only for `params`."""

    OK = "OK"

    def __init__(self, **kwargs: Any) -> None:
        if "options" not in kwargs:
            kwargs = {"options": [self.OK], "defaults": [self.OK], **kwargs}
        super().__init__(**kwargs)


class ApprovalOperator(HITLOperator, SkipMixin):
    """A rejection skips the tasks directly below, or all below, or fails this task."""

    APPROVE, REJECT = "Approve", "Reject"

    def __init__(
        self,
        *,
        ignore_downstream_trigger_rules: bool = False,
        fail_on_reject: bool = False,
        **kwargs: Any,
    ) -> None:
        if fixed := kwargs.keys() & {"options", "multiple"}:
            raise ValueError(f"ApprovalOperator takes no {min(fixed)}. Use HITLOperator.")
        super().__init__(options=[self.APPROVE, self.REJECT], **kwargs)
        self.ignore_downstream_trigger_rules = ignore_downstream_trigger_rules
        self.fail_on_reject = fail_on_reject

    def execute_complete(self, context: Context, event: dict[str, Any]) -> Any:
        if event["chosen_options"] == [self.REJECT]:
            if self.fail_on_reject:
                raise HITLRejectException(f"{self.subject!r} was rejected.")
            everything = self.ignore_downstream_trigger_rules
            below = self.get_flat_relatives() if everything else self.downstream_list
            self.skip(tasks=[task for task in below if not task.is_teardown])
        return event


class HITLBranchOperator(HITLOperator, BranchMixIn):
    """Each option is the id of a task to follow, or a key of `options_mapping`."""

    def __init__(self, *, options_mapping: Mapping[str, str] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.options_mapping = dict(options_mapping or {})
        if strays := self.options_mapping.keys() - self.options:
            raise ValueError(f"{min(strays)!r} is in options_mapping, but not among the options.")

    def execute_complete(self, context: Context, event: dict[str, Any]) -> Any:
        chosen = [self.options_mapping.get(option, option) for option in event["chosen_options"]]
        return self.do_branch(context, chosen)


def request_input(**question: Any) -> NoReturn:
    raise AirflowFailException(
        "request_input is a feature of Airflow 3.4, and is not supported. "
        "Ask with a HITLOperator before this task, and read its XCom."
    )


def _key_of(context: Context) -> TaskKey:
    return context["dag_run"].id, context["ti"].task_id, context["ti"].map_index
