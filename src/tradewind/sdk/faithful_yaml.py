"""YAML read as JSON's kinds of value, in which the password 0123 does not become 83."""

from typing import Any

import yaml

_MOST_VALUES = 500_000  # a few lines of aliases can stand for billions
_PLAIN = {f"tag:yaml.org,2002:{kind}" for kind in ("str", "timestamp", "value")}


def load(content: bytes) -> Any:
    """Raises `YAMLError`, or a `ValueError` whose text follows the file's name."""
    reader = _Reader(content)
    root = reader.get_single_node()
    return {} if root is None else reader.value_of(root, depth=0)


class _Reader(yaml.SafeLoader):
    _count = 0

    def value_of(self, node: yaml.Node, depth: int) -> Any:
        self._count += 1
        if self._count > _MOST_VALUES:
            raise ValueError(f"stands for more than {_MOST_VALUES:,} values. Split it.")
        if isinstance(node, yaml.SequenceNode):
            return [self.value_of(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        if node.tag in _PLAIN:
            return node.value
        value = self.construct_object(node)
        if value is None or (isinstance(value, bool) and depth > 1):
            return value
        return value if type(value) in (int, float) and str(value) == node.value else node.value

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, item in node.value:
            value, line = self.value_of(item, depth + 1), key.start_mark.line + 1
            parts = value if isinstance(value, list) else [value]
            if key.tag.endswith(":merge") and all(isinstance(part, dict) for part in parts):
                merged = {k: v for part in reversed(parts) for k, v in part.items()} | merged
            elif not isinstance(key.value, str):
                raise ValueError(f"has a name that is not text at line {line}. Put it in quotes.")
            elif key.value in own:
                raise ValueError(f"gives {key.value!r} twice. Keep one of them.")
            else:
                own[key.value] = value
        return merged | own
