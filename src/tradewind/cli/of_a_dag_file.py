"""`dag.cli()`: the commands that a DAG file offers when it is run as a script."""

import sys

from tradewind.cli import root
from tradewind.cli.output import say
from tradewind.cli.spellings import SPELLINGS, translate

# By where they look for the DAG.
_IN_THE_FILE = "dags test", "tasks list", "tasks render", "tasks test"
_IN_THE_DATABASE = (
    "dags list-callbacks", "dags list-runs", "dags pause", "dags state", "dags trigger",
    "dags unpause", "tasks logs", "tasks state", "tasks states-for-dag-run",
    "dags backfill", "tasks clear", "tasks run", "tasks failed-deps",
)  # fmt: skip


def main(dag_id: str, path: str) -> None:
    """Run the command in `sys.argv`, about the DAG that this file defines."""
    words = sys.argv[1:]
    if words and words[0] in SPELLINGS:
        words = translate([words[0], dag_id, *words[1:]])
        words.remove(dag_id)
    command = " ".join(words[:2])
    if command not in _IN_THE_FILE + _IN_THE_DATABASE:
        choices = "\n  ".join(sorted(_IN_THE_FILE + _IN_THE_DATABASE))
        say(f"Give one of these `tradewind` commands, leaving out the DAG's id:\n  {choices}")
        sys.exit(0 if {"-h", "--help"} & set(words) else 2)
    place = ["--subdir", path] if command in _IN_THE_FILE else []
    root.run([*words[:2], dag_id, *place, *words[2:]])
