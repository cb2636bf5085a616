"""What a statement does, by its look. Only the database can tell for sure whether it writes."""

import re

from tradewind.sdk import refusals
from tradewind.sdk.exceptions import UnsupportedFeature
from tradewind.store import tables as ours
from tradewind.store.metadata import tables

_NAME = "|".join(tables.metadata.tables)
_LEAD = r"(?:\s|--[^\n]*\n|/\*.*?\*/)*+"  # blanks and comments
_FLAGS = re.IGNORECASE | re.DOTALL
_MENTION = re.compile(rf"(?:\bfrom|\bjoin|,){_LEAD}[(\s\"`]*({_NAME})\b(?![\"`]?\.)", _FLAGS)
_DEFINITION = re.compile(rf"\b({_NAME})[\"`]?\s+as\s*(?:(?:not\s+)?materialized\s*)?\(", _FLAGS)
_CHANGE = re.compile(
    rf"(?:^{_LEAD}|[);]\s*)(?:(?:insert|replace|merge)\s[\w\s]*?into|update|delete\s+from|truncate"
    r"|(?:truncate|create|alter|drop)\s+table(?:\s+if(?:\s+not)?\s+exists)?)"
    rf"\s+(?:public\.)?[\"`]?({_NAME})\b(?![\"`]?\.)",
    _FLAGS,
)
_LOCKING = re.compile(r"\bfor\s+(?:update|share)\b|\block\s+in\s+share\s+mode\b", _FLAGS)
_OURS = re.compile(rf"\b(?:{'|'.join(ours.metadata.tables)})\b", _FLAGS)
_WITH = re.compile(rf"{_LEAD}with\s+(?:recursive\s+)?", _FLAGS)
_FIRST_WORD = re.compile(rf"{_LEAD}(\w*)", _FLAGS)
_QUERIES = {"", "select", "with"}  # one may begin with a bracket


def only_asks(statement: str) -> bool:
    return _verb(statement) in _QUERIES | {"describe", "explain", "pragma", "show", "values"}


def is_insert(statement: str) -> bool:
    return _verb(statement) == "insert"


def takes_with_clause(statement: str, dialect: str) -> bool:
    verb = _verb(statement)
    return verb in _QUERIES or (verb in {"insert", "update", "delete"} and dialect != "mysql")


def read_by(statement: str) -> set[str]:
    """The tables of Airflow's that it may read."""
    lowered = statement.lower()
    return set(_MENTION.findall(lowered)) - set(_DEFINITION.findall(lowered))


def with_definitions(statement: str, definitions: str) -> str:
    if own := _WITH.match(statement):
        return f"{own[0]}{definitions}, {statement[own.end() :]}"
    return f"WITH {definitions} {statement}"


def check(statement: str) -> None:
    """Refuses one that would change a table of Airflow's, or lock the scheduler out of its rows."""
    if found := _CHANGE.search(statement):
        raise refusals.of_change(found[1].lower())
    if _LOCKING.search(statement) and (names := read_by(statement)):
        raise UnsupportedFeature(
            f"DAG code cannot lock rows of {min(names)}, as it cannot change them. Remove "
            "with_for_update() or FOR UPDATE."
        )


def check_write(statement: str) -> None:
    if found := _OURS.search(statement):
        raise UnsupportedFeature(
            f"A transaction that writes cannot name {found[0]}, which is Tradewind's own table. "
            "Use Airflow's names to read, and tables of your own to write."
        )


def _verb(statement: str) -> str:
    found = _FIRST_WORD.match(statement)
    return found[1].lower() if found else ""
