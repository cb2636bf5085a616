"""`@asset`: an asset, the DAG that updates it, and that DAG's one task, all from one function."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tradewind.operators.python import PythonOperator
from tradewind.sdk.assets import Asset, AssetAll, AssetWatcher, BaseAsset
from tradewind.sdk.context import get_current_context
from tradewind.sdk.dag import DAG
from tradewind.sdk.decorators.task import TaskFunction

Function = Callable[..., Any]

_NOT_ASSETS = ("self", "context", "outlet_events")


class _AssetMainOperator(PythonOperator):
    """Each parameter of the function that has no default names the asset that it is to get."""

    def determine_kwargs(self, context: Mapping[str, Any]) -> Mapping[str, Any]:
        return {name: self._argument(name) for name in _required_by(self.python_callable)}

    def _argument(self, name: str) -> object:
        match name:
            case "self":
                return self.outlets[0]
            case "context":
                return get_current_context()
            case "outlet_events":
                return get_current_context()[name]
        return Asset.ref(name=name)._resolve()


class asset:
    """Takes the arguments of `Asset` and of `DAG`. The function's name is the default for both."""

    def __init__(
        self,
        *,
        schedule: Any,
        name: str | None = None,
        uri: Any = None,
        group: str | None = None,
        extra: Mapping[str, Any] | None = None,
        watchers: Iterable[AssetWatcher] | None = None,
        **dag_options: Any,
    ) -> None:
        self._name, self._uri = name, uri
        self._asset_options: dict[str, Any] = {"group": group, "extra": extra, "watchers": watchers}
        self._dag_options = dag_options | {"schedule": schedule}

    def __call__(self, function: Function) -> Asset:
        made = Asset(self._name or function.__name__, self._uri, **self._asset_options)
        _build_dag(function, [made], made.name, self._dag_options)
        return made

    @staticmethod
    def multi(
        *, schedule: Any, outlets: Iterable[BaseAsset], **dag_options: Any
    ) -> Callable[[Function], AssetAll]:
        """For a function that updates several assets."""

        def decorate(function: Function) -> AssetAll:
            if not (assets := list(outlets)):
                raise ValueError(f"Give @asset.multi at least one outlet for {function.__name__}.")
            _build_dag(function, assets, function.__name__, dag_options | {"schedule": schedule})
            return AssetAll(*assets)

        return decorate


def _build_dag(
    function: Function, outlets: list[Any], default_id: str, options: Mapping[str, Any]
) -> None:
    with DAG(**{**options, "dag_id": options.get("dag_id") or default_id}):
        if isinstance(function, TaskFunction):
            function.override(outlets=outlets)()
            return
        inlets = [Asset.ref(name=n) for n in _required_by(function) if n not in _NOT_ASSETS]
        _AssetMainOperator(
            task_id=function.__name__, python_callable=function, inlets=inlets, outlets=outlets
        )


def _required_by(function: Function) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters):
        raise TypeError(
            f"The parameters of {function.__name__} name assets, so it cannot have *args or "
            "**kwargs. For the context, give it a parameter called `context`."
        )
    return [p.name for p in parameters if p.default is p.empty]
