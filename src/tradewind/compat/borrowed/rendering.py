"""Rendering a Jinja template by hand."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Template
from jinja2.nativetypes import native_concat

from tradewind.sdk.context import Context


def parse_template_string(template_string: str) -> tuple[str | None, Template | None]:
    """The text if it is plain, or else the template that it is."""
    return (None, Template(template_string)) if "{{" in template_string else (template_string, None)


def render_template(template: Template, context: Mapping[str, Any], *, native: bool) -> Any:
    # Only our own environments know how to evaluate a value when the template reaches it.
    lazily = template.environment.context_class.__module__.startswith("tradewind.")
    variables = context.unevaluated() if lazily and isinstance(context, Context) else context
    pieces = template.generate(variables)
    return native_concat(pieces) if native else "".join(map(str, pieces))


def render_template_to_string(template: Template, context: Mapping[str, Any]) -> str:
    return str(render_template(template, context, native=False))


def render_template_as_native(template: Template, context: Mapping[str, Any]) -> Any:
    return render_template(template, context, native=True)
