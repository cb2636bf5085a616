"""The bundles that `dag_bundle_config_list` declares, in Airflow's format."""

import json
import re
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from tradewind.config import kinds, settings
from tradewind.config.sources import ConfigError
from tradewind.model.errors import did_you_mean

_NAME = re.compile(r"\w[\w.-]{0,199}", re.ASCII)
# What git allows in a ref's name, less anything that it would read as an option or a refspec.
_REF = re.compile(r"(?![-+/.])(?!.*(\.\.|@\{))[^\x00-\x20\x7f~^:?*\[\\]+")
_EXAMPLE = '[{"name": "etl", "classpath": "...", "kwargs": {...}}]'


class _Bundle(Struct, frozen=True, kw_only=True):
    name: str
    refresh_interval: Annotated[float, Meta(ge=0)] | None = None
    view_url_template: str | None = None


class LocalBundle(_Bundle, frozen=True):
    path: str | None = None

    @property
    def folder(self) -> Path:
        return kinds.folder(self.path) if self.path else settings.DAGS_FOLDER.get()


class GitBundle(_Bundle, frozen=True):
    tracking_ref: str
    repo_url: str | None = None
    git_conn_id: str | None = None
    subdir: str | None = None

    def __post_init__(self) -> None:
        if not _REF.fullmatch(self.tracking_ref):
            raise ValueError(f"tracking_ref {self.tracking_ref!r} is no branch, tag or commit")
        subdir = PurePosixPath(self.subdir or "")
        if subdir.is_absolute() or ".." in subdir.parts:
            raise ValueError(f"subdir {self.subdir!r} must be a path within the repository")

    def __repr__(self) -> str:
        return f"GitBundle({self.name!r})"  # its URL may hold a token

    @property
    def interval(self) -> float:
        given = self.refresh_interval
        return settings.BUNDLE_REFRESH.get() if given is None else max(given, 1)


Bundle = LocalBundle | GitBundle

_CLASSES: dict[str, type[Bundle]] = {
    "airflow.dag_processing.bundles.local.LocalDagBundle": LocalBundle,
    "airflow.providers.git.bundles.git.GitDagBundle": GitBundle,
}
# Arguments of Airflow's that are served at their defaults alone, with the cure for another value.
_FIXED_FOR_GIT = {
    "submodules": (False, "Declare each submodule as a bundle, or install it as a package"),
    "prune_dotgit_folder": (True, "Tasks can read their commit from dag_run.bundle_version"),
    "sparse_dirs": (None, "Remove it, and the whole commit is checked out"),
}


class _Entry(Struct, forbid_unknown_fields=True):
    name: str
    classpath: str
    kwargs: dict[str, Any] = {}


def declared() -> dict[str, Bundle]:
    """By name. Empty without the setting, when DAGs are in the DAG folder. Raises `ConfigError`."""
    written = settings.BUNDLES.written()
    return _read(written) if written[1] else {}


def of_git() -> list[GitBundle]:
    return [bundle for bundle in declared().values() if isinstance(bundle, GitBundle)]


def local_folders() -> dict[str, Path]:
    return {name: each.folder for name, each in declared().items() if isinstance(each, LocalBundle)}


def in_words() -> str:
    """Where DAG files are looked for."""
    return ", ".join(f"bundle {name!r}" for name in declared()) or str(settings.DAGS_FOLDER.get())


@lru_cache(maxsize=1)
def _read(_written: object) -> dict[str, Bundle]:
    """Remembered, as the text may be the output of a command."""
    text, source = settings.BUNDLES.found()
    try:
        return _parse(text)
    except ValueError as error:
        raise ConfigError(f"{settings.BUNDLES}, in {source}, is wrong: {error}.") from None


def _parse(text: str) -> dict[str, Bundle]:
    try:
        entries = msgspec.convert(json.loads(text), list[_Entry])
    except ValueError as error:  # neither of which quotes a value
        raise ValueError(f"{error}. It must be JSON such as {_EXAMPLE}") from None
    if not entries:
        raise ValueError("it lists no bundle. Add one, or unset it to use the DAG folder")
    bundles: dict[str, Bundle] = {}
    for entry in entries:
        if entry.name in bundles:
            raise ValueError(f"two bundles are called {entry.name!r}. Rename one")
        try:
            bundles[entry.name] = _bundle(entry)
        except ValueError as error:
            raise ValueError(f"in bundle {entry.name!r}, {error}") from None
    _check_apart([each for each in bundles.values() if isinstance(each, LocalBundle)])
    return bundles


def _bundle(entry: _Entry) -> Bundle:
    if not _NAME.fullmatch(entry.name):
        raise ValueError("the name must be of letters, digits, dots, dashes and underscores")
    if not (kind := _CLASSES.get(entry.classpath)):
        raise ValueError(f"{entry.classpath} is not supported. Use {' or '.join(_CLASSES)}")
    kwargs = dict(entry.kwargs)
    for name, (usual, cure) in _FIXED_FOR_GIT.items() if kind is GitBundle else ():
        if (given := kwargs.pop(name, usual)) != usual:
            raise ValueError(f"{name}={json.dumps(given)} is not supported. {cure}")
    known = set(kind.__struct_fields__) - {"name"}
    for name in sorted(kwargs.keys() - known):
        hint = did_you_mean(name, known) or " Remove it."
        raise ValueError(f"there is no argument {name!r}.{hint}".removesuffix("."))
    return msgspec.convert({"name": entry.name, **kwargs}, kind, strict=False)


def _check_apart(bundles: list[LocalBundle]) -> None:
    """A file that lay in two would have two sets of modules to import from."""
    places = {f"bundle {each.name!r}": each.folder for each in bundles}
    places[str(settings.BUNDLE_STORAGE)] = settings.BUNDLE_STORAGE.get()
    for outer in bundles:
        for what, folder in places.items():
            if what != f"bundle {outer.name!r}" and folder.is_relative_to(outer.folder):
                raise ValueError(f"{what} lies within bundle {outer.name!r}. Move one of them")
