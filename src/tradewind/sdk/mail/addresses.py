"""The ways in which DAG files list mail addresses."""

import re
from collections.abc import Iterable

_ONE = re.compile(r'(?:"[^"]*"|[^,;])+')


def listed(given: object) -> list[str]:
    """Text is split at commas and semicolons outside quotes. Blanks are left out."""
    if not given:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str):
        items = [address for each in given for address in listed(each)]
        return sorted(items) if isinstance(given, set | frozenset) else items
    return [address for each in _ONE.findall(str(given)) if (address := " ".join(each.split()))]
