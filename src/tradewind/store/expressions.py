"""SQL functions that each database spells in its own way."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class SecondsBetween(FunctionElement[float]):
    type = sa.Double()
    inherit_cache = True
    sqlite = "((julianday({1}) - julianday({0})) * 86400.0)"
    postgresql = "CAST(EXTRACT(EPOCH FROM {1} - {0}) AS DOUBLE PRECISION)"
    mysql = "(TIMESTAMPDIFF(MICROSECOND, {0}, {1}) / 1e6)"


class BytesAsText(FunctionElement[str]):
    type = sa.Text()
    inherit_cache = True
    sqlite = "CAST({0} AS TEXT)"
    postgresql = "convert_from({0}, 'UTF8')"
    mysql = "CONVERT({0} USING utf8mb4)"


class FromEpoch(FunctionElement[Any]):
    """Seconds since 1970 as a moment, in the form in which those are stored."""

    inherit_cache = True
    sqlite = "(strftime('%Y-%m-%d %H:%M:%f', {0}, 'unixepoch') || '000')"
    postgresql = "to_timestamp({0})"
    mysql = "TIMESTAMPADD(MICROSECOND, ROUND({0} * 1e6), TIMESTAMP '1970-01-01 00:00:00')"


class LeadingField(FunctionElement[str]):
    """A plain string near the start of some JSON, given its closing quote's number and its path.

    The servers' parsers would refuse some of what may follow it, such as a NUL.
    """

    inherit_cache = True
    sqlite = "json_extract({0}, {2})"
    postgresql = "split_part({0}, '\"', {1})"
    mysql = "SUBSTRING_INDEX(SUBSTRING_INDEX({0}, '\"', {1}), '\"', -1)"


# SQLite keeps no statistics, so it is told which index to begin at. The others need no hint.


class Leading(FunctionElement[bool]):
    """A condition whose index is better than reading a whole table."""

    inherit_cache = True
    sqlite = "unlikely({0})"
    postgresql = mysql = "({0})"


class Unindexed(Leading):
    """A condition that nearly every row meets."""

    inherit_cache = True
    sqlite = "+({0})"


@compiles(Leading)
@compiles(SecondsBetween)
@compiles(BytesAsText)
@compiles(FromEpoch)
@compiles(LeadingField)
def _spell(function: FunctionElement[Any], compiler: SQLCompiler, **options: Any) -> str:
    spelling: str = getattr(function, compiler.dialect.name)
    return spelling.format(*(compiler.process(each, **options) for each in function.clauses))
