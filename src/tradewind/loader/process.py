"""Getting a process ready to import DAG files."""

from importlib import import_module

from tradewind import compat
from tradewind.loader import extensions, places
from tradewind.sdk import network, templates

# What nearly every DAG file and task needs. Anything more would make each fork dearer.
_PRELOADED = (
    "tradewind.compat.legacy",
    "tradewind.loader.files",
    "tradewind.operators.decorators",
    "tradewind.sdk.decorators.task_group",
    "tradewind.sdk.execution",
)


def prepare_process() -> None:
    """Call once, before forking. It starts no thread and leaves no descriptor open."""
    compat.install()
    network.limit_process()
    places.extend_path()
    places.entry_points()  # both are remembered, so that no fork has to look
    places.are_local_settings_installed()
    extensions.is_own_process = True
    for module in _PRELOADED:
        import_module(module)
    # Jinja builds its lexer for the first template, which would otherwise happen in every fork.
    templates.environment(None, native=False).from_string("{{ 0 }}").render()
