"""Choosing whether a DAG behaves as on Airflow 2 or as on Airflow 3."""

import ast
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from tradewind.config import settings
from tradewind.config.setting import Setting
from tradewind.model.schedule import Rules
from tradewind.sdk import scope
from tradewind.sdk.providers import DAG_MAKERS


class Basis(Enum):
    STATED = auto()  # by the DAG or by `[core] airflow_rules`
    PINNED = auto()  # an earlier guess, which disagrees with today's import path
    IMPORT_PATH = auto()


@dataclass(frozen=True)
class RuleSet:
    major: Rules
    basis: Basis

    def default_of(self, setting: Setting[bool]) -> bool:
        """The value of a switch that is on in Airflow 2 and off in Airflow 3."""
        return setting.get() if self.yields_to(setting) else self.major == 2

    def yields_to(self, setting: Setting[bool]) -> bool:
        return self.basis is not Basis.STATED and setting.given() is not None


def choose(dag_id: str, stated: object, by_import_path: Rules) -> RuleSet:
    if stated is None:
        stated = settings.AIRFLOW_RULES.get() or None
    if stated is not None:
        if str(stated) not in ("2", "3"):
            raise ValueError(
                f"airflow_rules of DAG {dag_id!r} must be 2 or 3, not {stated!r}. "
                "A DAG written for Airflow 1.10 takes 2."
            )
        return RuleSet(2 if str(stated) == "2" else 3, Basis.STATED)
    file = scope.current_file()
    if file and _calling_package() in DAG_MAKERS:
        # A library imports DAG in its own way, whichever Airflow its user has written for.
        by_import_path = _by_imports(file.source)
    pinned = (file and file.pinned_rules(dag_id)) or by_import_path
    return RuleSet(pinned, Basis.IMPORT_PATH if pinned == by_import_path else Basis.PINNED)


def _calling_package() -> str:
    return str(scope.outside_caller().f_globals.get("__name__", "")).partition(".")[0]


@lru_cache(maxsize=1)  # a file may make hundreds of DAGs
def _by_imports(source: bytes) -> Rules:
    paths = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            paths += [f"{node.module}.{alias.name}." for alias in node.names]
        elif isinstance(node, ast.Import):
            paths += [f"{alias.name}." for alias in node.names]
    return 3 if any(path.startswith(("airflow.sdk.", "tradewind.")) for path in paths) else 2
