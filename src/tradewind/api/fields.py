"""The types of what a request may give. Each is bounded, so that any database can take it."""

import re
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Query
from pydantic import AfterValidator, AwareDatetime, BaseModel, BeforeValidator, ConfigDict, Field

from tradewind.model.errors import TradewindError, did_you_mean
from tradewind.sdk.timezone import make_aware

MOST_VALUES = 1000  # in a list

_YEARS = range(1000, 9999)
_LOST_PLUS = re.compile(r"(?<=:\d\d)(\.\d+)? (?=\d\d:?\d\d$)")


def _in_utc(moment: datetime) -> datetime:
    if moment.year not in _YEARS:
        raise ValueError(f"the year must be from {_YEARS[0]} to {_YEARS[-1]}")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _with_a_zone(moment: datetime) -> datetime:
    has_zone = moment.tzinfo or moment.year not in _YEARS
    return _in_utc(moment if has_zone else make_aware(moment))


def _with_its_plus(text: Any) -> Any:
    """One that was not percent-encoded arrives as a space."""
    return _LOST_PLUS.sub(r"\1+", text.strip()) if isinstance(text, str) else text


def _never(what: str) -> AfterValidator:
    def check(value: object) -> None:
        if value is not None:
            raise ValueError(f"Tradewind has no {what}, so leave this out")

    return AfterValidator(check)


Whole = Annotated[int, Field(ge=-(2**31), lt=2**31)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Number = Annotated[int, Field(ge=0, lt=2**53)]  # an id
Seconds = Annotated[float, Field(allow_inf_nan=False)]
Text = Annotated[str, Field(max_length=2000)]
Note = Annotated[str, Field(max_length=1000)]
Moment = Annotated[AwareDatetime, AfterValidator(_in_utc)]
LocalMoment = Annotated[datetime, AfterValidator(_with_a_zone)]  # by default, in [core]'s zone
Bound = Annotated[datetime, BeforeValidator(_with_its_plus), AfterValidator(_in_utc)]  # of a search
Team = Annotated[str | None, _never("teams")]
Partition = Annotated[str | None, _never("partitions")]
Mask = Annotated[
    list[str] | None, Query(description="The fields to change. By default, all given.")
]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    def changes(self, mask: Collection[str] | None = None) -> dict[str, Any]:
        """The fields that were given, and that `update_mask` lets through."""
        given = self.model_dump(by_alias=True, exclude_unset=True)
        if not mask:
            return given
        wanted = {name.strip() for each in mask for name in each.split(",")}
        known = [field.alias or name for name, field in type(self).model_fields.items()]
        for name in wanted.difference(known):
            raise TradewindError(f"update_mask has no field {name!r}.{did_you_mean(name, known)}")
        return {name: value for name, value in given.items() if name in wanted}
