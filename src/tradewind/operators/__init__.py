"""The built-in operators, sensors and triggers. They use `sdk` as a user's own would.

Each is imported on first use, because what a task's process has loaded makes it dearer to fork.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tradewind.operators.bash import BashOperator as BashOperator
    from tradewind.operators.bash import BashSensor as BashSensor
    from tradewind.operators.calendar_branches import (
        BranchDateTimeOperator as BranchDateTimeOperator,
    )
    from tradewind.operators.calendar_branches import (
        BranchDayOfWeekOperator as BranchDayOfWeekOperator,
    )
    from tradewind.operators.email import EmailOperator as EmailOperator
    from tradewind.operators.empty import EmptyOperator as EmptyOperator
    from tradewind.operators.external_task import ExternalTaskMarker as ExternalTaskMarker
    from tradewind.operators.external_task import ExternalTaskSensor as ExternalTaskSensor
    from tradewind.operators.files import FileDeleteTrigger as FileDeleteTrigger
    from tradewind.operators.files import FileSensor as FileSensor
    from tradewind.operators.files import FileTrigger as FileTrigger
    from tradewind.operators.hitl import ApprovalOperator as ApprovalOperator
    from tradewind.operators.hitl import HITLBranchOperator as HITLBranchOperator
    from tradewind.operators.hitl import HITLEntryOperator as HITLEntryOperator
    from tradewind.operators.hitl import HITLOperator as HITLOperator
    from tradewind.operators.interpreters.operators import (
        ExternalPythonOperator as ExternalPythonOperator,
    )
    from tradewind.operators.interpreters.operators import (
        PythonVirtualenvOperator as PythonVirtualenvOperator,
    )
    from tradewind.operators.latest_only import LatestOnlyOperator as LatestOnlyOperator
    from tradewind.operators.python import BranchPythonOperator as BranchPythonOperator
    from tradewind.operators.python import PythonOperator as PythonOperator
    from tradewind.operators.python import PythonSensor as PythonSensor
    from tradewind.operators.python import ShortCircuitOperator as ShortCircuitOperator
    from tradewind.operators.s3 import S3KeySensor as S3KeySensor
    from tradewind.operators.s3 import S3PrefixSensor as S3PrefixSensor
    from tradewind.operators.spark import SparkSubmitOperator as SparkSubmitOperator
    from tradewind.operators.temporal import DateTimeSensor as DateTimeSensor
    from tradewind.operators.temporal import DateTimeTrigger as DateTimeTrigger
    from tradewind.operators.temporal import DayOfWeekSensor as DayOfWeekSensor
    from tradewind.operators.temporal import TimeDeltaSensor as TimeDeltaSensor
    from tradewind.operators.temporal import TimeDeltaTrigger as TimeDeltaTrigger
    from tradewind.operators.temporal import TimeSensor as TimeSensor
    from tradewind.operators.temporal import WaitSensor as WaitSensor
    from tradewind.operators.trigger_dagrun import TriggerDagRunOperator as TriggerDagRunOperator
else:
    from tradewind.model.lazy import exports

    __all__, __getattr__, __dir__ = exports(
        __name__,
        {
            "bash": "BashOperator BashSensor",
            "calendar_branches": "BranchDateTimeOperator BranchDayOfWeekOperator",
            "email": "EmailOperator",
            "empty": "EmptyOperator",
            "external_task": "ExternalTaskMarker ExternalTaskSensor",
            "files": "FileDeleteTrigger FileSensor FileTrigger",
            "hitl": "ApprovalOperator HITLBranchOperator HITLEntryOperator HITLOperator",
            "interpreters.operators": "ExternalPythonOperator PythonVirtualenvOperator",
            "latest_only": "LatestOnlyOperator",
            "python": "BranchPythonOperator PythonOperator PythonSensor ShortCircuitOperator",
            "s3": "S3KeySensor S3PrefixSensor",
            "spark": "SparkSubmitOperator",
            "temporal": "DateTimeSensor DateTimeTrigger DayOfWeekSensor TimeDeltaSensor "
            "TimeDeltaTrigger TimeSensor WaitSensor",
            "trigger_dagrun": "TriggerDagRunOperator",
        },
    )
