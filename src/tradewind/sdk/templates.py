"""Rendering an operator's arguments with Jinja."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import jinja2
from jinja2 import Environment
from jinja2.nativetypes import NativeEnvironment, native_concat
from jinja2.sandbox import SandboxedEnvironment, is_internal_attribute
from lazy_object_proxy import Proxy  # type: ignore[import-untyped]
from pendulum import Date

from tradewind.sdk import leftovers, macros
from tradewind.sdk.context import Context, Lazy, advice_on
from tradewind.sdk.references import Reference, nested_fields

if TYPE_CHECKING:
    from tradewind.sdk.dag import DAG

_SYNTAX = ("{{", "{%", "{#", "\r")  # Jinja also rewrites line endings
# Pendulum's own tokens repeat their letter, so `%YYYY-MM%`, a pattern for SQL, is not one of these.
_STRFTIME_CODE = re.compile(r"%([YymdHMS])(?!\1)")
_MISSING_ITEM = "'dict object' has no attribute"


class _LazyContext(jinja2.runtime.Context):
    def resolve_or_missing(self, key: str) -> Any:
        value = super().resolve_or_missing(key)
        if isinstance(value, Proxy):  # a `**kwargs` function has handed on its context
            return value.__wrapped__
        return value.get() if isinstance(value, Lazy) else value


class _TextEnvironment(SandboxedEnvironment):
    context_class = _LazyContext
    formats_as_pendulum_1 = False

    def call(self, context: jinja2.runtime.Context, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        if self.formats_as_pendulum_1 and not kwargs and _means_strftime(obj, args):
            obj = obj.__self__.strftime
        return super().call(context, obj, *args, **kwargs)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # Jinja would also refuse names with one leading underscore, which DAGs do read.
        return not is_internal_attribute(obj, attr)


class _NativeEnvironment(_TextEnvironment, NativeEnvironment):
    pass


def environment(dag: "DAG | None", native: bool) -> Environment:
    kind = _NativeEnvironment if native else _TextEnvironment
    options: dict[str, Any] = {"undefined": jinja2.StrictUndefined, "extensions": ["jinja2.ext.do"]}
    if dag:
        options["loader"] = jinja2.FileSystemLoader([dag.folder, *(dag.template_searchpath or ())])
        options["undefined"] = dag.template_undefined
        options |= dag.jinja_environment_kwargs or {}
    env = kind(**options)
    env.filters.update(macros.FILTERS)
    if dag:
        env.formats_as_pendulum_1 = dag.airflow_rules == 2
        env.globals.update(dag.user_defined_macros or {})
        env.filters.update(dag.user_defined_filters or {})
    return env


class Templater:
    """Something whose `template_fields` are rendered before it is used.

    A value that ends in one of `template_ext` is the name of a template file.
    """

    template_fields: Collection[str] = ()
    template_ext: Sequence[str] = ()
    render_template_as_native_obj: bool | None = None  # None: as the DAG has it

    _dag: "DAG | None" = None
    # Values that came from other tasks, by `id`. They are data, and must never be rendered.
    _verbatim: Mapping[int, Any] = {}

    def get_template_env(self, dag: "DAG | None" = None) -> Environment:
        return environment(dag or self._dag, self._renders_natively)

    def prepare_template(self) -> None:
        """Called once template files have been read, before anything is rendered."""

    def resolve_template_files(self) -> None:
        """Replace the name of each template file with its text."""
        for name in self.template_fields if self.template_ext else ():
            value = _field_of(self, name)
            if (text := self._with_files_read(value)) is not value:
                setattr(self, name, text)
        self.prepare_template()

    def render_template_fields(
        self, context: Context, jinja_env: Environment | None = None
    ) -> None:
        self._do_render_template_fields(self, self.template_fields, context, jinja_env, set())

    def render_template(
        self,
        content: Any,
        context: Mapping[str, Any],
        jinja_env: Environment | None = None,
        seen_oids: set[int] | None = None,
    ) -> Any:
        """Render the strings in `content`, and resolve the outputs of other tasks in it."""
        if content is None or id(content) in self._verbatim:
            return content
        if isinstance(content, str):
            return self._render_text(content, context, jinja_env)
        if isinstance(content, Reference):
            return content.resolve(Context.of(context))
        seen = set() if seen_oids is None else seen_oids

        def render(item: Any) -> Any:
            return self.render_template(item, context, jinja_env, seen)

        if isinstance(content, dict):
            return {key: render(item) for key, item in content.items()}
        if isinstance(content, tuple) and hasattr(content, "_fields"):
            return type(content)(*map(render, content))
        for container in (list, tuple, set):
            if isinstance(content, container):
                return container(map(render, content))
        self._render_nested_template_fields(content, context, jinja_env, seen)
        return content

    # The next two are private in Airflow too, but providers call the one and override the other.

    def _do_render_template_fields(
        self,
        parent: Any,
        template_fields: Iterable[str],
        context: Mapping[str, Any],
        jinja_env: Environment | None,
        seen_oids: set[int],
    ) -> None:
        # A task renders a copy of itself. A callback's context may hold the DAG's own.
        tasks = self._dag.task_dict if self._dag else {}
        is_copy = parent is self and tasks.get(getattr(self, "task_id", "")) is not parent
        for name in template_fields:
            value = _field_of(parent, name)
            rendered = self.render_template(value, context, jinja_env, seen_oids)
            if rendered is not value:
                setattr(parent, name, rendered)
                if not is_copy:
                    leftovers.note(f"has rendered the {name} of a {type(parent).__name__} in place")

    def _render_nested_template_fields(
        self,
        content: Any,
        context: Mapping[str, Any],
        jinja_env: Environment | None,
        seen_oids: set[int],
    ) -> None:
        if id(content) not in seen_oids and (fields := nested_fields(content)):
            seen_oids.add(id(content))
            self._do_render_template_fields(content, fields, context, jinja_env, seen_oids)

    @property
    def _renders_natively(self) -> bool:
        if self.render_template_as_native_obj is not None:
            return self.render_template_as_native_obj
        return self._dag is not None and self._dag.render_template_as_native_obj

    def _render_text(self, text: str, context: Mapping[str, Any], env: Environment | None) -> Any:
        if self._names_a_file(text):
            text = _read(text, env or self.get_template_env())
        other_syntax = env or (self._dag and self._dag.jinja_environment_kwargs)
        if other_syntax or any(mark in text for mark in _SYNTAX):
            return _render(text, context, env or self.get_template_env())
        # What Jinja would give, without the millisecond that compiling takes.
        text = text.removesuffix("\n")
        return native_concat([text] if text else []) if self._renders_natively else text

    def _names_a_file(self, value: Any) -> bool:
        is_text = isinstance(value, str) and id(value) not in self._verbatim
        return is_text and value.endswith(tuple(self.template_ext))

    def _with_files_read(self, value: Any) -> Any:
        if isinstance(value, list) and id(value) not in self._verbatim:
            return [self._with_files_read(item) for item in value]
        return _read(value, self.get_template_env()) if self._names_a_file(value) else value


def _means_strftime(method: object, args: tuple[Any, ...]) -> bool:
    """`date.format("%Y%m%d")`, which Airflow 1.10's pendulum knew. Later ones give `%2024%0%2`."""
    return (
        isinstance(getattr(method, "__self__", None), Date)
        and getattr(method, "__name__", None) == "format"
        and len(args) == 1
        and _STRFTIME_CODE.search(str(args[0])) is not None
    )


def _render(text: str, context: Mapping[str, Any], env: Environment) -> Any:
    variables = context.unevaluated() if isinstance(context, Context) else context
    try:
        value: Any = env.from_string(text).render(variables)
        # Native rendering hands back a lone undefined name instead of failing on it.
        return str(value) if isinstance(value, jinja2.StrictUndefined) else value
    except jinja2.UndefinedError as error:
        if advice := advice_on(str(error).removesuffix(" is undefined").strip("'")):
            raise jinja2.UndefinedError(f"{error}. {advice}") from None
        if str(error).startswith(_MISSING_ITEM):
            raise jinja2.UndefinedError(
                f"{error}. If it is optional, add `| default('')`. To render all that is missing "
                "as nothing, as Airflow 1.10 did, give the DAG template_undefined=jinja2.Undefined."
            ) from None
        raise


def _field_of(parent: Any, name: str) -> Any:
    try:
        return getattr(parent, name)
    except AttributeError:
        raise AttributeError(
            f"{type(parent).__name__} lists {name!r} in template_fields, but has no such "
            f"attribute. Set self.{name} in __init__, or take it off the list."
        ) from None


def _read(name: str, env: Environment) -> str:
    try:
        return (env.loader or jinja2.DictLoader({})).get_source(env, name)[0]
    except jinja2.TemplateNotFound:
        folders = ", ".join(getattr(env.loader, "searchpath", ())) or "any folder"
        raise jinja2.TemplateNotFound(
            name,
            f"{name!r} ends like the name of a template file, but there is none in {folders}. "
            "Add its folder to the DAG's template_searchpath or, if it is not a file, "
            "end it with a space.",
        ) from None
