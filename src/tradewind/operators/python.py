"""Tasks that call a Python function."""

import reprlib
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from tradewind.sdk.branching import BaseBranchOperator, Choice, SkipMixin
from tradewind.sdk.callables import call_with_context, determine_kwargs, shape_of
from tradewind.sdk.context import KNOWN_KEYS, Context, get_current_context
from tradewind.sdk.operator import BaseOperator
from tradewind.sdk.references import Reference
from tradewind.sdk.sensor import BaseSensorOperator, PokeReturnValue

# A large result must not flood the log, or take long to print.
_LOGGED = reprlib.Repr()
_LOGGED.maxstring = _LOGGED.maxother = 1000
_LOGGED.maxlist = _LOGGED.maxtuple = _LOGGED.maxdict = _LOGGED.maxset = 30


class _CallsAFunction(BaseOperator):
    template_fields: Collection[str] = ("templates_dict", "op_args", "op_kwargs")
    template_fields_renderers: Mapping[str, str] = {
        "templates_dict": "json",
        "op_args": "py",
        "op_kwargs": "py",
    }

    def __init__(
        self,
        *,
        python_callable: Callable[..., Any],
        op_args: Collection[Any] | Reference | None = None,
        op_kwargs: Mapping[str, Any] | Reference | None = None,
        templates_dict: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        if not callable(python_callable):
            raise TypeError(
                f"python_callable of task {kwargs.get('task_id')!r} must be a function, not "
                f"{python_callable!r}. Name the function without calling it."
            )
        self.python_callable = python_callable
        shape_of(python_callable)
        # Rendering puts a value in a reference's place.
        self.op_args: Any = () if op_args is None else op_args
        self.op_kwargs: Any = {} if op_kwargs is None else op_kwargs
        self.templates_dict = templates_dict
        super().__init__(**kwargs)

    def determine_kwargs(self, context: Mapping[str, Any]) -> Mapping[str, Any]:
        """Those items of `context` that the function takes. `op_kwargs` are among them."""
        return determine_kwargs(self.python_callable, self.op_args, context)

    def _function(self, context: Context) -> Callable[..., Any]:
        return self.python_callable

    def _completed(self, context: Context) -> Context:
        """Callbacks and `get_current_context` see these items too, as on Airflow."""
        context = Context.of(context)
        context["templates_dict"] = self.templates_dict
        context.update(
            {key: self.op_kwargs[key] for key in self.op_kwargs if key not in KNOWN_KEYS}
        )
        return context

    def _call_function(self, context: Context) -> Any:
        context = self._completed(context)
        function, kwargs = self._function(context), self.op_kwargs
        if type(self).determine_kwargs is not _CallsAFunction.determine_kwargs:
            kwargs, context = self.determine_kwargs(context | kwargs), Context()
        return call_with_context(function, self.op_args, kwargs, context)


class PythonOperator(_CallsAFunction):
    """Calls `python_callable` with `op_args`, `op_kwargs` and the parts of the context it names."""

    __context: Context | None = None  # stays so if a subclass replaces `execute`

    def __init__(
        self,
        *,
        templates_exts: Sequence[str] | None = None,
        show_return_value_in_logs: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.template_ext = templates_exts or self.template_ext
        self.show_return_value_in_logs = show_return_value_in_logs

    def execute(self, context: Context) -> Any:
        self.__context = context
        if type(self).execute_callable is not PythonOperator.execute_callable:
            # An override calls the function itself, and expects the context among `op_kwargs`.
            self.op_kwargs = self.determine_kwargs(self._completed(context) | self.op_kwargs)
        value = self.execute_callable()
        if value is not None and self.show_return_value_in_logs:
            self.log.info("The function returned %s", _LOGGED.repr(value))
        return value

    def execute_callable(self) -> Any:
        return self._call_function(
            get_current_context() if self.__context is None else self.__context
        )


class BranchPythonOperator(BaseBranchOperator, PythonOperator):
    """Follows the tasks or groups whose ids the function returns, and skips the other branches."""

    def choose_branch(self, context: Context) -> Choice:
        choice: Choice = super(BaseBranchOperator, self).execute(context)
        return choice


class ShortCircuitOperator(PythonOperator, SkipMixin):
    """If the function returns something false, skips all that is below, except teardowns.

    Without `ignore_downstream_trigger_rules` it skips only the tasks directly below, and the
    trigger rules of the others decide.
    """

    def __init__(self, *, ignore_downstream_trigger_rules: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.ignore_downstream_trigger_rules = ignore_downstream_trigger_rules

    def execute(self, context: Context) -> Any:
        if not (condition := super().execute(context)):
            everything = self.ignore_downstream_trigger_rules
            below = self.get_flat_relatives() if everything else self.downstream_list
            self.skip(tasks=[task for task in below if not task.is_teardown])
            return condition if self._rules_in(context) == 2 else None
        return condition


class PythonSensor(_CallsAFunction, BaseSensorOperator):
    """Waits until the function returns something true."""

    _remembers_nothing = True

    def poke(self, context: Context) -> PokeReturnValue:
        answer = self._call_function(context)
        return answer if isinstance(answer, PokeReturnValue) else PokeReturnValue(bool(answer))
