"""Small functions on collections and text."""

import hashlib
import re
import secrets
import string
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import filterfalse, tee
from typing import Any, TypeVar

from tradewind.model.spec import MAX_ID_LENGTH
from tradewind.sdk.exceptions import AirflowException
from tradewind.sdk.ids import check_id
from tradewind.sdk.unset import NOTSET, ArgNotSet

T = TypeVar("T")
R = TypeVar("R")


def as_flattened_list(iterable: Iterable[Iterable[T]]) -> list[T]:
    return [item for inner in iterable for item in inner]


def chunks(items: Sequence[T], chunk_size: int) -> Iterator[Sequence[T]]:
    if chunk_size < 1:
        raise ValueError(f"chunk_size must be at least 1, not {chunk_size}.")
    return (items[start : start + chunk_size] for start in range(0, len(items), chunk_size))


def reduce_in_chunks(
    fn: Callable[[R, Sequence[T]], R], iterable: Sequence[T], initializer: R, chunk_size: int = 0
) -> R:
    return reduce(fn, chunks(iterable, chunk_size or len(iterable) or 1), initializer)


def convert_camel_to_snake(camel_str: str) -> str:
    return re.sub(r"(?<!^)([A-Z]+)", r"_\1", camel_str).lower()


def exactly_one(*args: object) -> bool:
    return sum(map(bool, args)) == 1


def at_most_one(*args: object) -> bool:
    return sum(bool(arg) for arg in args if arg is not NOTSET) <= 1


def is_arg_set(value: object) -> bool:
    return not isinstance(value, ArgNotSet)


def is_container(obj: object) -> bool:
    return isinstance(obj, Iterable) and not isinstance(obj, str)


def as_tuple(obj: Any) -> tuple[Any, ...]:
    return tuple(obj) if is_container(obj) else (obj,)


def partition(
    pred: Callable[[T], object], iterable: Iterable[T]
) -> tuple[Iterator[T], Iterator[T]]:
    """The items that fail `pred`, and then those that pass it."""
    failing, passing = tee(iterable)
    return filterfalse(pred, failing), filter(pred, passing)


def merge_dicts(dict1: Mapping[Any, Any], dict2: Mapping[Any, Any]) -> dict[Any, Any]:
    """`dict2` over `dict1`, at every depth."""
    merged = dict(dict1)
    for key, value in dict2.items():
        both = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge_dicts(merged[key], value) if both else value
    return merged


def prune_dict(val: Any, mode: str = "strict") -> Any:
    """Without `None` (`strict`) or anything false (`truthy`), at every depth."""
    if mode not in ("strict", "truthy"):
        raise ValueError(f"mode must be 'strict' or 'truthy', not {mode!r}.")

    def kept(item: Any) -> bool:
        return item is not None if mode == "strict" else bool(item)

    if isinstance(val, dict):
        pruned = {key: prune_dict(item, mode) for key, item in val.items()}
        return {key: item for key, item in pruned.items() if kept(item)}
    if isinstance(val, list):
        return list(filter(kept, (prune_dict(item, mode) for item in val)))
    return val


def to_boolean(astring: str | None) -> bool:
    return (astring or "").strip().lower() in ("true", "t", "yes", "y", "1", "on")


def validate_key(k: str, max_length: int = MAX_ID_LENGTH) -> None:
    try:
        check_id(k, "The key")
    except ValueError as error:
        raise AirflowException(str(error)) from None
    if len(k) > max_length:
        raise AirflowException(f"The key {k!r} is too long. Shorten it to {max_length} characters.")


def get_random_string(length: int = 8, choices: str = string.ascii_letters + string.digits) -> str:
    return "".join(secrets.choice(choices) for _ in range(length))


def md5(data: bytes = b"", /) -> "hashlib._Hash":
    return hashlib.md5(data, usedforsecurity=False)


def get_email_address_list(addresses: str | Iterable[str]) -> list[str]:
    """Text is split at commas and semicolons."""
    if isinstance(addresses, str):
        return [address.strip() for address in re.split("[,;]", addresses)]
    return list(addresses)
