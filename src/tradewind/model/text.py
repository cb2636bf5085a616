"""Making users' text safe, and short enough, to store and send."""

from collections.abc import Sequence

from tradewind.model.secrets import known

CUT = " [cut]"


def storable(text: str, limit: int | None = None) -> str:
    """Spell out NUL and lone surrogates, which databases and UTF-8 refuse, and cut to `limit`."""
    text = text.encode("utf-8", "backslashreplace").decode().replace("\0", "\\x00")
    if limit is None or len(text) <= limit:
        return text
    text = known.hide(text)  # first, as half of a secret would no longer be recognised
    return text[: limit - len(CUT)] + CUT


def some_of(names: Sequence[str], most: int) -> str:
    """Such as `a, b and 7 more`."""
    others = len(names) - most
    return ", ".join(names[:most]) + (f" and {others:,} more" if others > 0 else "")
