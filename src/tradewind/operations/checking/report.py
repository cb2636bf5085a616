"""What a check finds. `-o json` prints these, so they only ever gain fields and codes."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from tradewind.model.schedule import Rules


class Verdict(StrEnum):
    """A file gets the first of these for which it has an error."""

    UNSUPPORTED = "unsupported"
    NEEDS_PROVIDERS = "needs_providers"
    NEEDS_LIBRARIES = "needs_libraries"
    UNDECIDED = "undecided"
    FAILS = "fails"
    DIFFERS = "differs"
    RUNS = "runs"


class Caution(StrEnum):
    DAG = "dag"  # one of those that the DAG would carry when it runs
    MOVING_START_DATE = "moving_start_date"
    LONG_CATCHUP = "long_catchup"
    SLOW_IMPORT = "slow_import"
    UNKNOWN_POOL = "unknown_pool"
    UNKNOWN_CONNECTION = "unknown_connection"
    NOT_COMPARED = "not_compared"


class Finding(Struct, frozen=True):
    code: Verdict | Caution
    message: str
    file: str  # the checked file or a module that it uses, from the DAG folder if it is in there
    line: int | None = None
    dag_id: str | None = None


class Dag(Struct, frozen=True):
    dag_id: str
    rules: Rules
    rules_guessed: bool
    schedule: str
    tasks: int


class File(Struct, kw_only=True):
    path: str
    verdict: Verdict = Verdict.RUNS
    dags: list[Dag] = []
    providers: list[str] = []  # that are missing, as `providers install` takes them
    errors: list[Finding] = []
    warnings: list[Finding] = []

    def add_error(self, error: Finding) -> None:
        self.errors.append(error)
        self.verdict = min(self.verdict, Verdict(error.code), key=list(Verdict).index)


class SettingVerdict(Struct, frozen=True):
    section: str
    key: str
    verdict: Literal["honoured", "needless", "unsupported", "wrong"]
    reason: str = ""


class Report(Struct, kw_only=True):
    path: str
    database: str | None = None  # from which Variables, Connections, pools and history were read
    airflow: str | None = None  # the version that it was compared with
    files: list[File] = []
    settings: list[SettingVerdict] = []
    notices: list[str] = []
    is_complete: bool = True  # unless a folder could not be searched

    @property
    def has_errors(self) -> bool:
        is_wrong = any(each.verdict == "wrong" for each in self.settings)
        return is_wrong or not self.is_complete or any(file.errors for file in self.files)

    @property
    def has_warnings(self) -> bool:
        is_unsupported = any(each.verdict == "unsupported" for each in self.settings)
        return is_unsupported or any(file.warnings for file in self.files)
