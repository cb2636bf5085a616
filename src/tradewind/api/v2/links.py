"""A task instance's extra links, as its own process has made them."""

from tradewind.api.fields import Whole
from tradewind.api.replies import Reply
from tradewind.api.routing import Routes, Seen
from tradewind.api.v2.common import TASK, V2, At
from tradewind.model.access import Right
from tradewind.operations.browsing import instances

routes = Routes(V2, "Extra links")


class ExtraLinks(Reply):
    extra_links: dict[str, str | None]
    total_entries: int


@routes.get(TASK + "/links", Right.READ)
def get_extra_links(view: Seen, place: At, try_number: Whole | None = None) -> ExtraLinks:
    """A link that has no address, or none yet, is null."""
    its = instances.get(view, place)
    if try_number is not None and try_number != its.try_number:
        its = instances.of_try(view, place, try_number)
    entry = view.entry(its.dag_id)
    kind = entry.spec.operators.get(its.operator or "") if entry else None
    made = its.account.links if its.account else {}
    links = {name: made.get(name) for name in sorted({*made, *(kind.links if kind else ())})}
    return ExtraLinks(extra_links=links, total_entries=len(links))
