"""A home as text: `database.sql`, `dags/`, and the rest of its files in `files.json`."""

import json
import shutil
import sqlite3
from contextlib import closing

HOME = "@HOME@"
_KEPT = "fernet.key", "logs/dag_id=*/**/*.log", "log-shipper/journal", "*/id", "worker/attempts/*"


def save(home, folder):
    shutil.copytree(home / "dags", folder / "dags", ignore=shutil.ignore_patterns("__pycache__"))
    with closing(sqlite3.connect(home / "tradewind.db")) as database:
        dump = "".join(f"{statement};\n" for statement in _statements(database))
    (folder / "database.sql").write_text(dump.replace(str(home), HOME))
    # The spool and the journal count bytes, so the path gives way to a word of the same length.
    blank = HOME.ljust(len(bytes(home)), "_").encode()
    files = {
        str(path.relative_to(home)): _as_text(path.read_bytes().replace(bytes(home), blank))
        for path in sorted(path for pattern in _KEPT for path in home.glob(pattern))
    }
    (folder / "files.json").write_text(json.dumps(files, indent=1) + "\n")


def restore(folder, home):
    shutil.copytree(folder / "dags", home / "dags", dirs_exist_ok=True)
    with closing(sqlite3.connect(home / "tradewind.db")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        dump = (folder / "database.sql").read_text().replace(HOME, str(home))
        database.executescript(f"BEGIN; {dump} COMMIT;")
    for name, text in json.loads((folder / "files.json").read_text()).items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        is_hex = isinstance(text, str)
        (home / name).write_bytes(bytes.fromhex(text) if is_hex else "\n".join(text).encode())


def _as_text(data):
    return data.hex() if b"\0" in data else data.decode().split("\n")


def _statements(database):
    schema = database.execute("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL")
    for kind, name, sql in sorted(schema, key=lambda row: (row[0] != "table", row[1][:3] != "tw_")):
        yield "DELETE FROM sqlite_sequence" if name == "sqlite_sequence" else " ".join(sql.split())
        for row in database.execute(f"SELECT * FROM {name}") if kind == "table" else ():
            yield f"INSERT INTO {name} VALUES ({','.join(map(_literal, row))})"


def _literal(value):
    if isinstance(value, bytes):
        return f"CAST({_literal(value.decode())} AS BLOB)"
    if isinstance(value, str):
        return "'{}'".format(value.replace("'", "''"))
    return "NULL" if value is None else repr(value)
