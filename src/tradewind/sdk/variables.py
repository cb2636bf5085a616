"""Variables: named pieces of text, from a backend, the environment or the database."""

import json
import logging
from typing import Any, ClassVar, NoReturn

from tradewind.protocol.requests import GetVariable, SetVariable
from tradewind.protocol.runtime import ask
from tradewind.sdk import secret_sources
from tradewind.sdk.exceptions import AirflowRuntimeError, UnsupportedFeature
from tradewind.sdk.masking import mask_secret
from tradewind.sdk.queryable import Queryable, stands_for
from tradewind.sdk.unset import NOTSET

log = logging.getLogger(__name__)


@stands_for("variable", "description key val")
class Variable(metaclass=Queryable):
    """A secrets backend, then `TRADEWIND_VAR_<KEY>` and `AIRFLOW_VAR_<KEY>`, hide a stored value.

    A write takes effect at once, so the `session` that older code passes has nothing to hold.
    """

    _missing_error: ClassVar[type[Exception]] = AirflowRuntimeError

    def __init__(
        self,
        key: str | None = None,
        value: Any = None,
        description: str | None = None,
        *,
        val: Any = None,  # the older spelling of `value`
    ) -> None:
        self.key, self.description = key, description
        self.value = self.val = val if value is None else value

    def get_val(self) -> Any:
        return self.val

    @classmethod
    def get(
        cls,
        key: str,
        default: Any = NOTSET,
        deserialize_json: bool = False,
        *,
        default_var: Any = NOTSET,  # the older spelling of `default`
    ) -> Any:
        text = _text_of(key)
        if text is not None:
            return _parsed(key, text) if deserialize_json else text
        if (fallback := default_var if default is NOTSET else default) is not NOTSET:
            return fallback
        raise cls._missing_error(
            f"Variable {key!r} does not exist. "
            f"Create it with `tradewind variables set {key} VALUE`, or give a default."
        )

    @staticmethod
    def get_variable_from_secrets(key: str) -> str | None:
        return _text_of(key)

    @classmethod
    def keys(cls, prefix: str | None = None) -> NoReturn:
        raise UnsupportedFeature(
            "Variable.keys is not supported by Tradewind. "
            "Keep the names in a Variable of their own, or run `tradewind variables list`."
        )

    @classmethod
    def set(
        cls,
        key: str,
        value: Any,
        description: str | None = None,
        serialize_json: bool = False,
        session: object = None,
    ) -> None:
        data = _to_store(key, value, serialize_json)
        ask(SetVariable(key=key, value=data, description=description))

    @classmethod
    def update(
        cls, key: str, value: Any, serialize_json: bool = False, session: object = None
    ) -> None:
        """Like `set`, for a Variable that must already exist. Its description stays."""
        cls.get(key)
        data = _to_store(key, value, serialize_json)
        ask(SetVariable(key=key, value=data, keeps_description=True))

    @classmethod
    def setdefault(
        cls, key: str, default: Any, description: str | None = None, deserialize_json: bool = False
    ) -> Any:
        if (value := cls.get(key, None, deserialize_json)) is not None:
            return value
        cls.set(key, default, description, serialize_json=deserialize_json)
        return default

    @classmethod
    def delete(cls, key: str, session: object = None) -> None:
        ask(SetVariable(key=key, value=None))


def _to_store(key: str, value: Any, as_json: bool) -> bytes:
    if secret_sources.from_environment("VAR", key) is not None:
        log.warning("Variable %r is in the environment, which hides the stored value.", key)
    text = json.dumps(value, indent=2) if as_json else str(value)
    mask_secret(text, key)
    return text.encode("utf-8", "surrogatepass")


def _text_of(key: str) -> str | None:
    text = secret_sources.from_trial("VAR", key)
    if text is None:
        text = secret_sources.from_backend("get_variable", key)
    if text is None:
        text = secret_sources.from_environment("VAR", key)
    if text is None:
        text = secret_sources.from_database(GetVariable(key=key))
    mask_secret(text, key)
    return text


def _parsed(key: str, text: Any) -> Any:
    if not isinstance(text, str | bytes):  # a backend has parsed it already
        return text
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        error.add_note(f"Variable {key!r} is not JSON. Correct it, or read it as text.")
        raise
