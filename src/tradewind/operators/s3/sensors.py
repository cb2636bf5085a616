"""The sensors that wait for keys and prefixes in S3."""

import hashlib
import inspect
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import astuple
from datetime import datetime, timedelta
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

import msgspec

from tradewind.model.text import some_of
from tradewind.operators.deferrable import DeferrableSensor
from tradewind.operators.s3.access import DEFAULT_CONNECTION, Access, access_for
from tradewind.operators.s3.listing import Entry
from tradewind.operators.s3.search import Finding, describe_wait, failure, head, search
from tradewind.operators.s3.targets import Kind, Target, locate
from tradewind.operators.s3.trigger import MATCHES, S3Trigger
from tradewind.sdk import timezone
from tradewind.sdk.callables import determine_kwargs
from tradewind.sdk.context import Context
from tradewind.sdk.exceptions import AirflowSensorTimeout, AirflowSkipException, TaskDeferred
from tradewind.sdk.sensor import BaseSensorOperator, PokeReturnValue

_AWS_FIELDS = ("aws_conn_id", "region_name", "verify")
_MOST_NAMED = 5
_TIME_FOR_A_SHARED_LOOK = 5.0


class _S3Sensor(DeferrableSensor):
    """Leaves even its first look to the triggerer, or many sensors would make as many requests."""

    __skips_a_look = False
    __has_skipped = False
    __is_resumed = False

    def __init__(
        self,
        *,
        aws_conn_id: str | None = DEFAULT_CONNECTION,
        region_name: str | None = None,
        region: str | None = None,  # the older spelling
        verify: bool | str | None = None,
        botocore_config: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if region and region_name and region != region_name:
            raise ValueError(f"Sensor {self.task_id!r} has two regions. Keep only region_name.")
        self.aws_conn_id, self.region_name = aws_conn_id, region_name or region
        self.verify, self.botocore_config = verify, botocore_config

    @cached_property
    def hook(self) -> Any:
        """The amazon provider's, for subclasses. The sensor itself needs no provider."""
        make = resolve_name("airflow.providers.amazon.aws.hooks.s3:S3Hook")
        arguments = {name: getattr(self, name) for name in _AWS_FIELDS}
        return make(config=self.botocore_config, **arguments)

    def get_hook(self) -> Any:
        return self.hook

    def execute(self, context: Context) -> Any:
        self.__skips_a_look = self.__may_skip_first_look(context)
        if self.deferrable and self.__can_hand_over:
            deadline = timezone.utcnow() + timedelta(seconds=self.timeout)
            return self.__poke_or_defer(context, deadline)
        return BaseSensorOperator.execute(self, context)

    def execute_complete(
        self, context: Context, event: Any = None, deadline: datetime | None = None
    ) -> Any:
        self.__is_resumed = True
        return self.__poke_or_defer(context, deadline or timezone.utcnow())

    def poke(self, context: Context) -> bool | PokeReturnValue:
        skips, self.__skips_a_look, self.__has_skipped = self.__skips_a_look, False, False
        targets, access = self._targets(), self.__access
        for warning in () if self.__is_resumed else access.warnings:
            self.log.warning("%s", warning)
        if skips and targets:
            self.__has_skipped = True
            self.log.info("%s", describe_wait(dict.fromkeys(targets, Finding())))
            return False
        found = self.__left_by_trigger(context, targets) or {
            target: search(access, target.start, [target])[0][target] for target in targets
        }
        if missing := {target: each for target, each in found.items() if not each.matches}:
            return self._wait_on(missing)
        if not all(self._accepts(t, each.matches, access, context) for t, each in found.items()):
            return False
        names = [(t.bucket, key) for t, each in found.items() for key in self._names(t, each)]
        urls = [f"s3://{bucket}/{key}" for bucket, key in dict.fromkeys(names)]
        self.log.info("Found %s.", some_of(urls, _MOST_NAMED) or "all of no keys")
        return PokeReturnValue(True, [key for _, key in dict.fromkeys(names)])

    def _targets(self) -> list[Target]:
        raise NotImplementedError

    def _names(self, target: Target, finding: Finding) -> list[str]:
        return [entry["Key"] for entry in finding.matches]

    def _accepts(
        self, target: Target, matches: list[Entry], access: Access, context: Context
    ) -> bool:
        return True

    def _wait_on(self, missing: dict[Target, Finding]) -> bool:
        for finding in missing.values():
            if finding.error:
                raise finding.error
        self.log.info("%s", describe_wait(missing))
        return False

    def _go_on(self, context: Context, *args: Any, **kwargs: Any) -> Any:
        self.__is_resumed = True
        return super()._go_on(context, *args, **kwargs)

    def _wait(self, context: Context, next_poke: datetime, started: datetime) -> None:
        # If the sensor turns out to keep its process, its first look must not be an interval late.
        super()._wait(context, timezone.utcnow() if self.__has_skipped else next_poke, started)

    def _next_sign(self, context: Context) -> S3Trigger | None:
        try:
            return self._trigger(context) if self.__can_hand_over else None
        except Exception:
            if not self.silent_fail:
                raise
            return None  # the poke has met the same error, and is to be tried again

    def _trigger(self, context: Context) -> S3Trigger:
        targets = self._targets()
        return S3Trigger(
            targets=[list(astuple(target)) for target in targets],
            account=self.__account,
            identity=self.__access.identity,
            poke_interval=self.poke_interval,
            is_first_look=self.__has_skipped,
            owner=msgspec.to_builtins(context["task_state_store"]._owner()),
            label=self.__label(context, targets),
        )

    @property
    def __account(self) -> list[Any]:
        return [self.aws_conn_id, self.region_name, self.verify, self.botocore_config]

    @property
    def __access(self) -> Access:
        return access_for(*self.__account)

    @property
    def __can_hand_over(self) -> bool:
        """A trigger's arguments are stored, and a proxy's address may hold a password."""
        config = self.botocore_config or {}
        if not isinstance(config, dict) or "proxies" in config:
            return False
        return isinstance(config.get("signature_version", ""), str)

    def __may_skip_first_look(self, context: Context) -> bool:
        """Not if the sensor could time out without anyone having looked."""
        if not (self.__can_hand_over and self._may_pause(context)):
            return False
        timeout_may_have_begun = self.reschedule and context["ti"].try_number > 1
        has_time = self.timeout > self.poke_interval + _TIME_FOR_A_SHARED_LOOK
        return has_time and not timeout_may_have_begun

    def __poke_or_defer(self, context: Context, deadline: datetime) -> Any:
        if answer := self._poke_once(context):
            return answer.xcom_value if isinstance(answer, PokeReturnValue) else None
        if (remaining := deadline - timezone.utcnow()) <= timedelta():
            ending = AirflowSkipException if self._fails_softly else AirflowSensorTimeout
            raise ending(f"Still waiting at the timeout of {self.timeout:g} s.")
        trigger, kwargs = self._trigger(context), {"deadline": deadline}
        raise TaskDeferred(
            trigger=trigger, method_name="execute_complete", kwargs=kwargs, timeout=remaining
        )

    def __left_by_trigger(self, context: Context, targets: list[Target]) -> dict[Target, Finding]:
        is_resumed, self.__is_resumed = self.__is_resumed, False
        if not (is_resumed and (left := context["task_state_store"].get(MATCHES))):
            return {}
        context["task_state_store"].delete(MATCHES)
        if left["label"] != self.__label(context, targets):
            return {}
        return dict(zip(targets, map(Finding, left["matches"]), strict=True))

    def __label(self, context: Context, targets: list[Target]) -> str:
        question = context["ti"].try_number, targets, self.__access.identity
        return hashlib.sha256(repr(question).encode()).hexdigest()


class S3KeySensor(_S3Sensor):
    """Waits until each key or pattern has a match. The keys that match are the task's XCom.

    `check_fn` gets the `metadata_keys` of each one's matches, and says whether they will do.
    """

    template_fields: Collection[str] = ("bucket_key", "bucket_name", *_AWS_FIELDS)
    _fixed_fields = template_fields

    def __init__(
        self,
        *,
        bucket_key: str | Sequence[str],
        bucket_name: str | None = None,
        wildcard_match: bool = False,
        use_regex: bool = False,
        check_fn: Callable[..., bool] | None = None,
        metadata_keys: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if wildcard_match and use_regex:
            warnings.warn(
                f"use_regex of sensor {self.task_id!r} has no effect beside wildcard_match, on "
                "Airflow too. Remove one of the two.",
                stacklevel=2,
            )
        self.bucket_key, self.bucket_name = bucket_key, bucket_name
        self.wildcard_match, self.use_regex = wildcard_match, use_regex
        self.check_fn, self.metadata_keys = check_fn, metadata_keys or ["Size", "Key"]

    def _targets(self) -> list[Target]:
        kind: Kind = "wildcard" if self.wildcard_match else "regex" if self.use_regex else "key"
        return [
            locate(self.bucket_name, key, kind) for key in _texts(self.bucket_key, "bucket_key")
        ]

    def _accepts(
        self, target: Target, matches: list[Entry], access: Access, context: Context
    ) -> bool:
        if not (check := self.check_fn):
            return True
        try:
            files = [self.__metadata(target, entry, access) for entry in matches]
        except Exception as error:
            return self._wait_on({target: failure(access, target, error)})
        if None in files:  # deleted since the listing
            return self._wait_on({target: Finding()})
        parameters = inspect.signature(check).parameters.values()
        takes_context = any(each.kind is each.VAR_KEYWORD for each in parameters)
        if check(files, **(determine_kwargs(check, [files], context) if takes_context else {})):
            return True
        self.log.info("Waiting for check_fn to accept %s (%d found).", target.url, len(files))
        return False

    def __metadata(self, target: Target, listed: Entry, access: Access) -> Entry | None:
        if all(name in listed for name in self.metadata_keys):
            return {name: listed[name] for name in self.metadata_keys}
        whole = head(access.client(), target.bucket, listed["Key"])
        if whole is None or "*" in self.metadata_keys:
            return whole
        return {name: whole.get(name, listed.get(name)) for name in self.metadata_keys}


class S3PrefixSensor(_S3Sensor):
    """Waits until each prefix, ended by `delimiter`, has a key. Those prefixes are its XCom."""

    template_fields: Collection[str] = ("prefix", "bucket_name", *_AWS_FIELDS)
    _fixed_fields = template_fields

    def __init__(
        self, *, bucket_name: str, prefix: str | Sequence[str], delimiter: str = "/", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.bucket_name, self.prefix, self.delimiter = bucket_name, prefix, delimiter

    def _targets(self) -> list[Target]:
        return [
            locate(self.bucket_name, each.removesuffix(self.delimiter) + self.delimiter, "prefix")
            for each in _texts(self.prefix, "prefix")
        ]

    def _names(self, target: Target, finding: Finding) -> list[str]:
        return [target.pattern]


def _texts(given: object, name: str) -> list[str]:
    texts = [given] if isinstance(given, str) else given
    if not isinstance(texts, Collection) or not all(isinstance(each, str) for each in texts):
        raise TypeError(f"{name} must be a string or a list of them, not {given!r}.")
    return list(texts)
