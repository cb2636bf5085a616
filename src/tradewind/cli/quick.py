"""The commands that a watchdog in the same home may run, to spare them their imports.

Each is short, asks no question, and reads no file that its arguments name.
"""

from importlib import import_module

_COMMANDS = {
    "assets list", "assets list-events", "audit list", "backfill list", "dags list",
    "dags list-callbacks", "dags list-import-errors", "dags list-runs", "dags state",
    "dags trigger", "pools get", "pools list", "tasks failed-deps", "tasks state",
    "tasks states-for-dag-run", "why",
}  # fmt: skip
_OPERATIONS = "dags", "runs", "triggering", "why"


def delegate(arguments: list[str]) -> int | None:
    """The exit status, or None if this process has to run the command."""
    if _COMMANDS.isdisjoint(" ".join(arguments[:length]) for length in (1, 2)):
        return None
    from tradewind.watchdog import delegation

    return delegation.delegate(arguments)


def import_ahead() -> None:
    """In a watchdog."""
    for name in _OPERATIONS:
        import_module(f"tradewind.operations.{name}")
