"""Custom weight rules."""

from pkgutil import resolve_name
from typing import Any, Self

from tradewind.sdk import plugins


class PriorityWeightStrategy:
    """Subclass it, and give a task an instance or the class's dotted path as its `weight_rule`."""

    def get_weight(self, ti: Any) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define get_weight(self, ti).")

    def serialize(self) -> dict[str, Any]:
        return {}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(**data)


def custom_rule(rule: object, task_id: str) -> PriorityWeightStrategy | None:
    """None for what may be the name of a built-in rule."""
    if isinstance(rule, PriorityWeightStrategy):
        return rule
    if not isinstance(rule, str) or "." not in rule:
        return None
    try:
        found = _registered(rule) or resolve_name(":".join(rule.rsplit(".", 1)))
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(
            f"weight_rule of task {task_id!r} is {rule!r}, which cannot be imported: {error}. "
            "Give the path by which its class is imported."
        ) from None
    if not (isinstance(found, type) and issubclass(found, PriorityWeightStrategy)):
        raise ValueError(
            f"weight_rule of task {task_id!r} is {rule!r}, which names no subclass of "
            "PriorityWeightStrategy. Derive the class from that."
        )
    return found()


def _registered(path: str) -> object:
    """Airflow knows a plugin's module by the file's name alone, in whichever folder it is."""
    plugins.ensure_loaded()
    known = (s for p in plugins.registry.plugins.values() for s in p.priority_weight_strategies)
    return next((s for s in known if f".{s.__module__}.{s.__name__}".endswith(f".{path}")), None)
