"""Old arguments that take more than a new name. Each function extends a provider's class."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from tradewind.compat.former.pods import Resources
from tradewind.sdk.connections import Connection
from tradewind.sdk.hooks import BaseHook
from tradewind.sdk.masking import mask_secret


def docker(present: Any) -> type:
    class DockerOperator(present):  # type: ignore[misc]
        def __init__(
            self,
            *,
            auto_remove: bool | str = False,
            volumes: Sequence[str] | None = None,
            mounts: Sequence[Any] | None = None,
            **kwargs: Any,
        ) -> None:
            if isinstance(auto_remove, bool):
                auto_remove = "force" if auto_remove else "never"
            mounts = [*(mounts or ()), *map(_mount, volumes or ())]
            super().__init__(auto_remove=auto_remove, mounts=mounts, **kwargs)

    return DockerOperator


def _mount(volume: str) -> Any:
    match volume.split(":"):
        case [source, target, *mode] if mode in ([], ["ro"], ["rw"]):
            kind = "bind" if "/" in source else "volume"
            return resolve_name("docker.types:Mount")(target, source, kind, mode == ["ro"])
    raise ValueError(
        f"The volume {volume!r} is not SOURCE:TARGET, with or without :ro or :rw. "
        "Give it in `mounts`, as a docker.types.Mount."
    )


def kubernetes_pod(present: Any) -> type:
    """The present class takes both of these arguments, and does nothing with either."""

    class KubernetesPodOperator(present):  # type: ignore[misc]
        _own_options = ("resources",)

        def __init__(
            self,
            *,
            is_delete_operator_pod: bool | None = None,
            resources: Any = None,
            **kwargs: Any,
        ) -> None:
            if is_delete_operator_pod is not None:
                action = "delete_pod" if is_delete_operator_pod else "keep_pod"
                shared = (kwargs.get("default_args") or {}).get("is_delete_operator_pod")
                if kwargs.setdefault("on_finish_action", action) != action and shared is None:
                    raise TypeError(
                        f"is_delete_operator_pod={is_delete_operator_pod} contradicts "
                        f"on_finish_action={kwargs['on_finish_action']!r}. Give only the latter."
                    )
            if resources:
                if kwargs.get("container_resources"):
                    raise TypeError("Give a pod `resources` or `container_resources`, not both.")
                kwargs["container_resources"] = _requirements(resources)
            super().__init__(resources=None, **kwargs)

    return KubernetesPodOperator


def _requirements(resources: Any) -> Any:
    if isinstance(resources, Mapping):
        resources = Resources(**resources)
    return resources.to_k8s_client_obj() if isinstance(resources, Resources) else resources


def s3_to_redshift(present: Any) -> type:
    """The present class copies all that is under `s3_key`, so also the files of other tables."""

    class S3ToRedshiftTransfer(present):  # type: ignore[misc]
        def __init__(self, *, s3_key: str, table: str, **kwargs: Any) -> None:
            super().__init__(s3_key=f"{s3_key}/{table}", table=table, **kwargs)

    return S3ToRedshiftTransfer


def slack_webhook(present: Any) -> type:
    """The present hook looks for the token only in its Connection's password."""

    class SlackWebhookOperator(present):  # type: ignore[misc]
        template_fields = (*present.template_fields, "webhook_token")

        def __init__(
            self,
            *,
            slack_webhook_conn_id: str | None = None,
            webhook_token: str | None = None,
            **kwargs: Any,
        ) -> None:
            if not slack_webhook_conn_id and not webhook_token:
                raise TypeError("Give SlackWebhookOperator an http_conn_id or a webhook_token.")
            super().__init__(slack_webhook_conn_id=slack_webhook_conn_id, **kwargs)
            self.webhook_token = webhook_token

        @cached_property
        def hook(self) -> Any:
            hook = super().hook
            hook.get_connection = self._connection_with_token
            return hook

        def _connection_with_token(self, conn_id: str | None) -> Connection:
            found = copy(BaseHook.get_connection(conn_id)) if conn_id else Connection("slack")
            if token := self.webhook_token or found.extra_dejson.get("webhook_token"):
                mask_secret(token)
                found.password = token
            return found

    return SlackWebhookOperator
