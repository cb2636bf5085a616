"""Variables, Connections and pools. A repeated import replaces those that are unchanged here."""

import hashlib
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple, TypeVar

import msgspec
import sqlalchemy as sa
from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from tradewind.config import settings
from tradewind.model.errors import TradewindError
from tradewind.model.records import Pool
from tradewind.model.spec import MAX_ID_LENGTH
from tradewind.model.text import storable
from tradewind.operations import audit
from tradewind.operations import pools as pool_operations
from tradewind.operations.importing.job import Job
from tradewind.operations.importing.report import Report
from tradewind.sdk.connections import Connection
from tradewind.store import imports, pools, vault
from tradewind.store.airflow import installation
from tradewind.store.airflow.source import Source
from tradewind.store.variables import Variable

T = TypeVar("T")

_AS_THEY_ARE = "conn_type", "description", "host", "login", "schema", "port"


class Resources(NamedTuple):
    variables: dict[str, Variable]
    connections: dict[str, bytes]
    pools: dict[str, Pool]


class _Opener:
    def __init__(self, keys: Iterable[str]) -> None:
        ciphers = list(map(Fernet, keys))
        self._cipher = MultiFernet(ciphers) if ciphers else None
        self.has_opened_any = False

    def __call__(self, text: str | None, is_encrypted: object) -> str | None:
        """Raises `InvalidToken`."""
        if not (text and is_encrypted):
            return text
        if not self._cipher:
            raise InvalidToken
        plain = self._cipher.decrypt(text.encode()).decode(errors="replace")
        self.has_opened_any = True
        return plain


def read(source: Source, given_keys: tuple[str, ...], report: Report) -> Resources:
    """Refuses a key that opens nothing."""
    keys = given_keys or settings.FERNET_KEY.get()
    found, opener, shut = Resources({}, {}, {}), _Opener(keys), []
    for row in installation.variables(source):
        try:
            value = opener(row["val"], row["is_encrypted"]) or ""
        except InvalidToken:
            shut.append(f"Variable {row['key']}")
            continue
        if _is_wanted(row, name := row["key"], found.variables, report):
            found.variables[name] = Variable(name, value.encode(), row["description"] or None)
    for row in installation.connections(source):
        fields = {name: row[name] for name in _AS_THEY_ARE}
        try:
            fields["password"] = opener(row["password"], row["is_encrypted"])
            fields["extra"] = opener(row["extra"], row["is_extra_encrypted"])
        except InvalidToken:
            shut.append(f"Connection {row['conn_id']}")
            continue
        if _is_wanted(row, name := row["conn_id"], found.connections, report):
            found.connections[name] = Connection(name, **fields).as_stored().encode()
    if shut and not opener.has_opened_any:
        trouble = "the key opens none of them" if keys else "no key was given"
        raise TradewindError(
            f"Airflow's secrets are encrypted, and {trouble}. Nothing was imported. Give "
            "--fernet-key the value of `airflow config get-value core fernet_key`."
        )
    for name in shut:
        report.leave_out("Secrets that need another key. Add it to --fernet-key.", name)
    for row in installation.pools(source):
        if _is_wanted(row, name := row["pool"], found.pools, report):
            slots, description = max(row["slots"] or 0, -1), storable(row["description"] or "")
            found.pools[name] = Pool(name, slots, description, bool(row["include_deferred"]))
    return found


def store(job: Job, wanted: Resources) -> None:
    with job.database.read() as connection:
        ours = Resources(
            {each.key: each for each in vault.every_variable(connection)},
            vault.every_connection(connection),
            {each.name: each for each in pools.stored(connection)},
        )
        new = Resources(
            _changes(job, connection, "Variable", wanted.variables, ours.variables),
            _changes(job, connection, "Connection", wanted.connections, ours.connections),
            _changes(job, connection, "pool", wanted.pools, ours.pools),
        )
    if not job.lease:
        return
    pool_operations.put(job.database, *new.pools.values())
    with job.write() as connection:
        vault.put_variables(connection, new.variables.values())
        vault.put_connections(connection, new.connections)
        written = {"Variable": [*new.variables], "Connection": [*new.connections]}
        for kind, names in (written | {"pool": [*new.pools]}).items():
            now = _digests(connection, kind)
            imports.mark(connection, kind, {name: now[name] for name in names})
        for name in new.variables:  # an order for a pool is noted already
            audit.note(connection, "set_variable", name)
        for name in new.connections:
            audit.note(connection, "set_connection", name)


def _changes(
    job: Job, connection: sa.Connection, kind: str, theirs: Mapping[str, T], ours: Mapping[str, T]
) -> dict[str, T]:
    chosen, now, before = {}, _digests(connection, kind), imports.marks(connection, kind)
    for name, value in theirs.items():
        if ours.get(name) == value:
            job.report.unchanged[f"{kind}s"] += 1
        elif job.request.overwrite or now.get(name) == before.get(name):
            job.report.imported[f"{kind}s"] += 1
            chosen[name] = value
        else:
            why = "Values that were set or deleted here. To take Airflow's, add --overwrite."
            job.report.leave_out(why, kind, name)
    return chosen


def _digests(connection: sa.Connection, kind: str) -> dict[str, str]:
    """A secret's is of its token, and so tells nothing of the secret."""
    if kind == "pool":
        stored = {each.name: msgspec.json.encode(each) for each in pools.stored(connection)}
    else:
        stored = vault.tokens(connection, kind)
    return {name: hashlib.sha256(data).hexdigest() for name, data in stored.items()}


def _is_wanted(row: sa.RowMapping, name: str | None, taken: Container[str], report: Report) -> bool:
    if not name or not name.strip() or not name.isprintable() or len(name) > MAX_ID_LENGTH:
        report.leave_out("Values whose names are blank, unprintable or too long.", repr(name))
    elif row.get("team_name"):  # which every DAG could read here
        report.leave_out("Secrets that belong to one team. There are no teams here.", name)
    elif name in taken:
        report.leave_out("Further Connections with the same id. The first is imported.", name)
    else:
        return True
    return False
