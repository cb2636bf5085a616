"""What the installed release makes of stored data, as plain values with every default filled in."""

import json

import msgspec
from msgspec import inspect
from releases.recording import HOME

from tradewind.model import records, slas
from tradewind.model.alerts import Alert
from tradewind.model.assets import WatcherSpec
from tradewind.model.backfills import BackfillRecord
from tradewind.model.bulletins import Bulletin
from tradewind.model.code import Footprint, Provenance
from tradewind.model.events import Message
from tradewind.model.prompts import Prompt, Response
from tradewind.model.report import Account
from tradewind.model.spec import DagSpec, ImportProblem
from tradewind.protocol.handoff import Handoff
from tradewind.sdk import values
from tradewind.store.leases import Holder
from tradewind.store.services import Description

MESSAGES = "tw_inbox.body"
STRUCTS = {
    "tw_alert.body": Alert,
    "tw_asset.watchers": list[WatcherSpec],
    "tw_attempt.account": Account,
    "tw_attempt.handoff": Handoff,
    "tw_bulletin.body": Bulletin,
    "tw_dag.provenance": Provenance,
    "tw_dag.sla_cursor": records.SlaCursor,
    "tw_dag.spec": DagSpec,
    "tw_file.footprint": Footprint,
    "tw_file.problems": list[ImportProblem],
    MESSAGES: Message,
    "tw_lease.holder": Holder,
    "tw_prompt.prompt": Prompt,
    "tw_prompt.response": Response,
    "tw_service.description": Description,
    "tw_sla_watch.body": slas.Watch,
}
VALUES = "tw_item.value", "tw_state.value", "tw_xcom.value"
ROWS = {
    "tw_attempt": records.AttemptRecord,
    "tw_backfill": BackfillRecord,
    "tw_run": records.RunRecord,
    "tw_task": records.TaskRecord,
}


def of_blobs(home):
    """By column, in the order of their bytes."""
    found = {}
    for place in (*STRUCTS, *VALUES):
        table, column = place.split(".")
        rows = home.sql(f"SELECT DISTINCT {column} FROM {table} WHERE {column} NOT NULL ORDER BY 1")
        found[place] = [_meaning(place, blob) for (blob,) in rows]
    return json.loads(json.dumps(found).replace(str(home.path), HOME))


def answer_to(command, home):
    said = home.call(*command.split()).stdout.replace(str(home.path), HOME)
    return json.loads(said) if command.endswith("-o json") else said


def vocabulary():
    """Each tag and each value of an enum that can be stored, as `table.column.field=word`."""
    kinds = (STRUCTS | ROWS).items()
    return sorted({word for at, kind in kinds for word in _words(inspect.type_info(kind), at, ())})


def differences(recorded, found, at=""):
    """A field that has been added since is none."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        for key, value in recorded.items():
            yield from differences(value, found.get(key, "(missing)"), f"{at}/{key}")
    elif isinstance(recorded, list) and isinstance(found, list) and len(recorded) == len(found):
        for index, pair in enumerate(zip(recorded, found, strict=True)):
            yield from differences(*pair, f"{at}/{index}")
    elif recorded != found:
        yield f"{at} was {recorded!r}, and is {found!r}"


def _meaning(place, blob):
    if place in VALUES:
        return values.decode_plainly(blob)
    return _expanded(msgspec.json.decode(blob, type=STRUCTS[place]))


def _expanded(value):
    if isinstance(value, msgspec.Struct):
        tag = value.__struct_config__.tag
        return _expanded(({"type": tag} if tag else {}) | msgspec.structs.asdict(value))
    if isinstance(value, dict):
        return {key: _expanded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_expanded(item) for item in value]
    return value.decode() if isinstance(value, bytes) else msgspec.to_builtins(value)


def _words(kind, at, around):
    match kind:
        case inspect.EnumType():
            yield from (f"{at}={member.value}" for member in kind.cls)
        case inspect.LiteralType():
            yield from (f"{at}={value}" for value in kind.values)
        case inspect.StructType() if kind.cls not in around:
            yield from [f"{at}={kind.tag}"] if kind.tag else []
            for field in kind.fields:
                yield from _words(field.type, f"{at}.{field.encode_name}", (*around, kind.cls))
        case inspect.UnionType(types=parts) | inspect.TupleType(item_types=parts):
            yield from (word for part in parts for word in _words(part, at, around))
        case inspect.CollectionType(item_type=part) | inspect.DictType(value_type=part):
            yield from _words(part, at, around)
