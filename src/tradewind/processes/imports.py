"""Acting on a module once something else has imported it."""

import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Action = Callable[[ModuleType], None]


def after_import(actions: Mapping[str, Action]) -> None:
    """Each action gets its module before the importer does, or now if it is already there."""
    sys.meta_path.insert(0, _Finder(actions))
    for name, action in actions.items():
        if module := sys.modules.get(name):
            action(module)


class _Finder:
    def __init__(self, actions: Mapping[str, Action]) -> None:
        self._actions = actions
        # Tracing libraries have finders like this one, which ask every finder in their turn.
        self._asking: set[tuple[int, str]] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._actions or (key := (threading.get_ident(), name)) in self._asking:
            return None
        self._asking.add(key)
        try:
            for finder in sys.meta_path:
                if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                    if hasattr(spec.loader, "exec_module"):
                        spec.loader = _Loader(spec.loader, self._actions[name])  # type: ignore[assignment]
                    return spec
            return None
        finally:
            self._asking.remove(key)


class _Loader:
    def __init__(self, loader: Any, action: Action) -> None:
        self._loader, self._action = loader, action

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        if module.__spec__:
            module.__spec__.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        self._action(module)
