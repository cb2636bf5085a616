"""Airflow 1.10's commands, and other old spellings, translated into today's."""

import argparse
import logging
import re
from collections.abc import Sequence
from typing import NamedTuple

log = logging.getLogger(__name__)


class Spelling(NamedTuple):
    """A flag is written `-s --start_date=`, where `=` says that it takes a value.

    It becomes its long form with hyphens or, after `>`, the flag named there.
    """

    command: str
    flags: tuple[str, ...] = ()
    idle: tuple[str, ...] = ()  # flags for which today's command has no use


_SUBDIR = "-sd --subdir="
_RANGE = "-t --task_regex=", "-s --start_date=", "-e --end_date="

SPELLINGS = {
    "backfill": Spelling(
        "dags backfill",
        (
            *_RANGE, _SUBDIR, "-m --mark_success", "-l --local", "-x --donot_pickle", "-y --yes",
            "-i --ignore_dependencies", "-I --ignore_first_depends_on_past", "--pool=",
            "--delay_on_limit=", "-dr --dry_run", "-c --conf=", "--reset_dagruns",
            "--rerun_failed_tasks", "-B --run_backwards", "-v --verbose",
        ),
    ),
    "clear": Spelling(
        "tasks clear",
        (
            *_RANGE, _SUBDIR, "-u --upstream", "-d --downstream", "-c --no_confirm > --yes",
            "-y --yes", "-f --only_failed", "-r --only_running", "-x --exclude_subdags",
            "-xp --exclude_parentdag", "-dx --dag_regex",
        ),
    ),
    "dag_state": Spelling("dags state", idle=(_SUBDIR,)),
    "delete_dag": Spelling("dags delete"),
    "initdb": Spelling("db migrate"),
    "list_dag_runs": Spelling("dags list-runs"),
    "list_dags": Spelling("dags list", (_SUBDIR, "-r --report")),
    "list_tasks": Spelling("tasks list", (_SUBDIR, "-t --tree")),
    "next_execution": Spelling("dags next-execution", (_SUBDIR,)),
    "pause": Spelling("dags pause", idle=(_SUBDIR,)),
    "render": Spelling("tasks render", (_SUBDIR,)),
    "run": Spelling(
        "tasks run",
        (
            _SUBDIR, "-m --mark_success", "-f --force", "--pool=", "--cfg_path=", "-l --local",
            "-r --raw", "-A --ignore_all_dependencies", "-i --ignore_dependencies",
            "-I --ignore_depends_on_past", "-p --pickle=", "-j --job_id=", "-int --interactive",
        ),
    ),
    "show_dag": Spelling("dags show", (_SUBDIR, "-s --save=")),
    "task_failed_deps": Spelling("tasks failed-deps", (_SUBDIR,)),
    "task_state": Spelling("tasks state", idle=(_SUBDIR,)),
    "test": Spelling(
        "tasks test", (_SUBDIR, "-dr --dry_run", "-tp --task_params=", "-pm --post_mortem")
    ),
    "trigger_dag": Spelling(
        "dags trigger", ("-r --run_id=", "-c --conf=", "-e --exec_date="), idle=(_SUBDIR,)
    ),
    "unpause": Spelling("dags unpause", idle=(_SUBDIR,)),
    "upgradedb": Spelling("db migrate"),
}  # fmt: skip

# In 1.10 a flag chose what these do. Each is now a subcommand, with so many arguments.
_ACTIONS = {"-g --get": 1, "-x --delete": 1, "-i --import": 1, "-e --export": 1}
_BY_FLAG = {
    "pool": ("pools", {"-s --set": 3, **_ACTIONS}),
    "variables": ("variables", {"-s --set": 2, **_ACTIONS}),
}
_OF_VARIABLES_GET = "-j --json", "-d --default="

_RENAMED = {("db", "init"): ["db", "migrate"], ("db", "upgrade"): ["db", "migrate"]}
_HELP = "-h", "--help"
_OF_BACKFILL_GROUP = "create", "list", "pause", "unpause", "cancel", "watch", *_HELP
_LONG_FLAG = re.compile(r"^--\w[\w-]*(?==|$)")


def translate(words: Sequence[str]) -> list[str]:
    """The arguments of `tradewind`, as today's commands take them. Today's own stay as they are."""
    name, *rest = words or [""]
    following = rest[0] if rest else _HELP[0]
    if renamed := _RENAMED.get((name, following)):
        return renamed + rest[1:]
    if name == "pool" or (name == "variables" and following[:1] == "-" and following not in _HELP):
        return _by_flag(name, rest)
    if name == "connections" and following[:1] == "-" and following not in _HELP:
        return _of_connections(rest)
    if name in SPELLINGS and not (name == "backfill" and following in _OF_BACKFILL_GROUP):
        return _respelt(name, SPELLINGS[name], rest)
    return list(words)


def _respelt(name: str, spelling: Spelling, words: list[str]) -> list[str]:
    """argparse read them in 1.10, and only it splits `-cf`, `-sd` and `-tload` in the same way."""
    parser, idle = _parser(name), set()
    for flag in spelling.flags + spelling.idle:
        old, _, new = flag.partition(" > ")
        names = old.removesuffix("=").split()
        new = new or _hyphenated(names[-1])
        parser.add_argument(*names, dest=new, action="store" if "=" in old else "store_true")
        if flag in spelling.idle:
            idle.add(new)
    end = words.index("--") if "--" in words else len(words)
    known, others = parser.parse_known_args(words[:end])
    flags = []
    for flag, value in vars(known).items():
        if flag in idle:
            log.warning("%s has no effect on `tradewind %s`.", flag, spelling.command)
        else:
            flags.append(flag if value is True else f"{flag}={value}")
    return [*spelling.command.split(), *map(_hyphenated, others), *flags, *words[end:]]


def _by_flag(name: str, words: list[str]) -> list[str]:
    group, actions = _BY_FLAG[name]
    parser = _parser(name)
    one_of = parser.add_mutually_exclusive_group()
    for flag, count in actions.items():
        one_of.add_argument(*flag.split(), nargs=count)
    known, others = parser.parse_known_args(words)
    if not vars(known):
        return [group, *others] if others and others[0][:1] != "-" else [group, "list", *others]
    ((action, arguments),) = vars(known).items()
    command = f"{group} {action}"
    # 1.10 took no notice of these but in a `get`, whereas today's `set --json` quotes the value.
    of_get = _OF_VARIABLES_GET if name == "variables" else ()
    spelling = Spelling(command, of_get) if action == "get" else Spelling(command, idle=of_get)
    return _respelt(name, spelling, [*others, "--", *arguments])


def _of_connections(words: list[str]) -> list[str]:
    parser = _parser("connections")
    one_of = parser.add_mutually_exclusive_group(required=True)
    for action in ("add", "delete", "list"):
        flags = f"-{action[0]}", f"--{action}"
        one_of.add_argument(*flags, dest="action", action="store_const", const=action)
    parser.add_argument("--conn_id", "--conn-id")
    known, others = parser.parse_known_args(words)
    before_id = "--conn-id" if known.action == "list" else "--"
    its_id = [before_id, known.conn_id] if "conn_id" in known else []
    return ["connections", known.action, *map(_hyphenated, others), *its_id]


def _parser(name: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=f"tradewind {name}",
        usage=argparse.SUPPRESS,
        add_help=False,
        allow_abbrev=False,
        argument_default=argparse.SUPPRESS,
    )


def _hyphenated(word: str) -> str:
    return _LONG_FLAG.sub(lambda flag: flag[0].replace("_", "-"), word)
