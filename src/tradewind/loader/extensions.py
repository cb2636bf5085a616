"""Loading what extends every DAG: cluster policies, plugins and the XCom backend.

They are loaded with each DAG file and not in a base process. So a change to one is noticed as a
change to any imported module is, and one that is unsafe to fork is found out.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path

from tradewind import compat
from tradewind.config import settings
from tradewind.config.sources import home
from tradewind.loader import outside, places, plugins, policies, problems, vetting
from tradewind.model.spec import ImportProblem
from tradewind.processes.stamps import stamp
from tradewind.sdk import listeners, scope, xcom_backends
from tradewind.sdk.plugins import registry
from tradewind.sdk.policies import hooks

log = logging.getLogger(__name__)

# Someone else's process, such as pytest's, is not forked, and nobody else reports to its user.
is_own_process = False


@dataclass
class Extensions:
    installation: tuple[object, ...] = ()
    warnings: list[str] = field(default_factory=list)
    broken_files: dict[Path, ImportProblem] = field(default_factory=dict)  # of plugins
    # While this is set no DAG loads, or a slip in the policies would let every DAG pass them.
    broken_policies: ImportProblem | None = None


_loaded = Extensions()


def load() -> Extensions:
    """Loads them once, unless the settings come to name others, as they may between tests."""
    global _loaded
    if not is_own_process:
        outside.settle_in()
    installation = home(), settings.PLUGINS_FOLDER.get(), settings.XCOM_BACKEND.get()
    if installation != _loaded.installation:
        _loaded = Extensions(installation)  # first, as a plugin may import from another
        compat.install()
        places.extend_path()
        for known in (registry, hooks, listeners.by_hook):
            known.clear()
        with scope.loading(scope.FileScope("")):  # a DAG that a plugin makes is no file's
            _load_policies(_loaded)
            _load_plugins(_loaded)
            _loaded.warnings += xcom_backends.load()
        if not is_own_process:
            _tell(_loaded)
    return _loaded


def _load_policies(into: Extensions) -> None:
    source = places.LOCAL_SETTINGS
    try:
        if places.has_local_settings():
            into.warnings += policies.register_local_settings(import_module(source))
        for entry in places.entry_points():
            if entry.group == places.POLICY_GROUP:
                source = entry.value
                into.warnings += policies.register_marked(entry.load(), source)
    except (Exception, SystemExit) as error:
        problem = problems.of_file(source, error)
        message = f"No DAG is loaded until the policies in {source} can be: {problem.message}"
        into.broken_policies = ImportProblem(message, traceback=problem.traceback)


def _load_plugins(into: Extensions) -> None:
    for path in places.plugin_files(into.warnings):
        if problem := _load_plugin(
            into, str(path), stamp(path), partial(plugins.import_file, path)
        ):
            into.broken_files[path] = problem
    for entry in places.entry_points():
        if entry.group == places.PLUGIN_GROUP:
            version = entry.dist and entry.dist.version
            if problem := _load_plugin(into, entry.value, version, entry.load):
                into.warnings.append(f"The plugin {entry.value} is not loaded: {problem.message}")


def _load_plugin(
    into: Extensions, source: str, version: object, find: Callable[[], object]
) -> ImportProblem | None:
    def load_all() -> ImportProblem | None:
        first = None
        for plugin in plugins.declared_in(find()):
            try:
                into.warnings += plugins.register(plugin, source)
            except (Exception, SystemExit) as error:
                first = first or problems.of_file(source, error)
        return first

    try:
        fault = is_own_process and vetting.fault_of(source, version, load_all)
        problem = ImportProblem(fault) if fault else load_all()
    except (Exception, SystemExit) as error:
        problem = problems.of_file(source, error)
    return problem


def _tell(found: Extensions) -> None:
    for path, problem in found.broken_files.items():
        log.error("The plugin file %s, %s", path, problem.summary())
    for warning in found.warnings:
        log.warning("%s", warning)
