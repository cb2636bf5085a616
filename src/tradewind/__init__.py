"""Tradewind runs Apache Airflow DAGs unchanged.

These are the names that DAG files use; the built-in operators are in `tradewind.operators`. Each is
imported on first use, because the command line and the scheduler need none of them.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tradewind.model.states import TriggerRule as TriggerRule
    from tradewind.operators.asset_decorator import asset as asset
    from tradewind.operators.decorators import setup as setup
    from tradewind.operators.decorators import task as task
    from tradewind.operators.decorators import teardown as teardown
    from tradewind.sdk.assets import Asset as Asset
    from tradewind.sdk.assets import AssetAlias as AssetAlias
    from tradewind.sdk.assets import AssetWatcher as AssetWatcher
    from tradewind.sdk.branching import BaseBranchOperator as BaseBranchOperator
    from tradewind.sdk.built_in_timetables import AssetOrTimeSchedule as AssetOrTimeSchedule
    from tradewind.sdk.built_in_timetables import CronTriggerTimetable as CronTriggerTimetable
    from tradewind.sdk.connections import Connection as Connection
    from tradewind.sdk.context import Context as Context
    from tradewind.sdk.context import get_current_context as get_current_context
    from tradewind.sdk.dag import DAG as DAG
    from tradewind.sdk.deadlines import AsyncCallback as AsyncCallback
    from tradewind.sdk.deadlines import DeadlineAlert as DeadlineAlert
    from tradewind.sdk.deadlines import DeadlineReference as DeadlineReference
    from tradewind.sdk.deadlines import SyncCallback as SyncCallback
    from tradewind.sdk.decorators.dag import dag as dag
    from tradewind.sdk.decorators.task_group import task_group as task_group
    from tradewind.sdk.execution.outlets import Metadata as Metadata
    from tradewind.sdk.hooks import BaseHook as BaseHook
    from tradewind.sdk.links import BaseOperatorLink as BaseOperatorLink
    from tradewind.sdk.notifier import BaseNotifier as BaseNotifier
    from tradewind.sdk.operator import BaseOperator as BaseOperator
    from tradewind.sdk.options import WeightRule as WeightRule
    from tradewind.sdk.params import Param as Param
    from tradewind.sdk.references import literal as literal
    from tradewind.sdk.scope import get_parsing_context as get_parsing_context
    from tradewind.sdk.sensor import BaseSensorOperator as BaseSensorOperator
    from tradewind.sdk.sensor import PokeReturnValue as PokeReturnValue
    from tradewind.sdk.task_group import TaskGroup as TaskGroup
    from tradewind.sdk.triggers import BaseTrigger as BaseTrigger
    from tradewind.sdk.triggers import TriggerEvent as TriggerEvent
    from tradewind.sdk.variables import Variable as Variable
    from tradewind.sdk.wiring import Label as Label
    from tradewind.sdk.wiring import chain as chain
    from tradewind.sdk.wiring import chain_linear as chain_linear
    from tradewind.sdk.wiring import cross_downstream as cross_downstream
    from tradewind.sdk.xcom_arg import XComArg as XComArg
else:
    from tradewind.model.lazy import exports

    _NAMES_BY_MODULE = {
        "model.states": "TriggerRule",
        "operators.asset_decorator": "asset",
        "operators.decorators": "setup task teardown",
        "sdk.assets": "Asset AssetAlias AssetWatcher",
        "sdk.branching": "BaseBranchOperator",
        "sdk.built_in_timetables": "AssetOrTimeSchedule CronTriggerTimetable",
        "sdk.connections": "Connection",
        "sdk.context": "Context get_current_context",
        "sdk.dag": "DAG",
        "sdk.deadlines": "AsyncCallback DeadlineAlert DeadlineReference SyncCallback",
        "sdk.decorators.dag": "dag",
        "sdk.decorators.task_group": "task_group",
        "sdk.execution.outlets": "Metadata",
        "sdk.hooks": "BaseHook",
        "sdk.links": "BaseOperatorLink",
        "sdk.notifier": "BaseNotifier",
        "sdk.operator": "BaseOperator",
        "sdk.options": "WeightRule",
        "sdk.params": "Param",
        "sdk.references": "literal",
        "sdk.scope": "get_parsing_context",
        "sdk.sensor": "BaseSensorOperator PokeReturnValue",
        "sdk.task_group": "TaskGroup",
        "sdk.triggers": "BaseTrigger TriggerEvent",
        "sdk.variables": "Variable",
        "sdk.wiring": "Label chain chain_linear cross_downstream",
        "sdk.xcom_arg": "XComArg",
    }
    __all__, __getattr__, __dir__ = exports(__name__, _NAMES_BY_MODULE)
