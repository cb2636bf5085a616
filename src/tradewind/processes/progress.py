"""Counting the turns of this process's loops, so that a watchdog can tell when one has stopped."""

_turns: dict[str, int] = {}


def note(loop: str) -> None:
    """From its first call on, a loop must call this every few seconds, with work or without."""
    _turns[loop] = _turns.get(loop, 0) + 1


def end(loop: str) -> None:
    _turns.pop(loop, None)


def turns() -> dict[str, int]:
    return _turns.copy()
