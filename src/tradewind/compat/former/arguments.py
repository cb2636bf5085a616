"""A provider's class, under an old name and with the arguments that it then had."""

from collections.abc import Mapping
from inspect import Parameter, Signature
from typing import Any

from tradewind.sdk.arguments import keywords_of


def taking_old_arguments(
    present: type, name: str, renamed: Mapping[str, str], defaults: Mapping[str, Any]
) -> type:
    """`renamed` leads each old argument to a present one or, as `dict.key`, to a key of one."""
    still_taken = keywords_of(present.__init__)  # type: ignore[misc]
    renamed = {old: new for old, new in renamed.items() if "." in new or old not in still_taken}

    def initialize(self: Any, *args: Any, **kwargs: Any) -> None:
        inherited = kwargs.get("default_args") or {}
        moved = _moved(name, renamed, kwargs)
        fallbacks = {key: inherited.get(key, value) for key, value in defaults.items()}
        super(made, self).__init__(*args, **fallbacks | moved)  # type: ignore[arg-type]

    # `default_args` and `partial` go by the keywords that a signature names.
    initialize.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter("self", Parameter.POSITIONAL_OR_KEYWORD),
            *(Parameter(old, Parameter.KEYWORD_ONLY, default=None) for old in renamed),
            Parameter("kwargs", Parameter.VAR_KEYWORD),
        ]
    )
    aliases = {
        old: _alias(new)
        for old, new in renamed.items()
        if "." not in new and not hasattr(present, old)
    }
    namespace = {"__init__": initialize, "__module__": present.__module__, **aliases}
    made: type = type(name, (present,), namespace)
    return made


def _moved(name: str, renamed: Mapping[str, str], given: Mapping[str, Any]) -> dict[str, Any]:
    moved = {key: value for key, value in given.items() if key not in renamed}
    inherited = given.get("default_args") or {}
    for old in sorted(given.keys() & renamed.keys()):
        new, _, key = renamed[old].partition(".")
        value = given[old]
        if value is None or (new in given and not key and inherited.get(old) is value):
            continue  # a call's present argument overrides an old one in `default_args`
        if key:
            moved[new] = {key: value, **(moved.get(new) or {})}
        elif moved.setdefault(new, value) != value:
            raise TypeError(
                f"{name} now has one argument, {new}, for {old}={value!r} and for "
                f"{moved[new]!r}. Give only {new}."
            )
    return moved


def _alias(new: str) -> property:
    """Subclasses read and set the attribute under its old name."""
    return property(lambda self: getattr(self, new), lambda self, value: setattr(self, new, value))
