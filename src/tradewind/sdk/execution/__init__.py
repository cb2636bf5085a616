"""Running a DAG's code in the process of an attempt.

Nothing here raises for an error in the user's code: that becomes the attempt's `Result`. The only
way out of the process is `protocol.runtime.ask`, and a task that needs nothing asks nothing.
"""

from tradewind.sdk.execution.callbacks import run_callback
from tradewind.sdk.execution.runner import Conclusion, rehearse, render_fields, run_task

__all__ = ["Conclusion", "rehearse", "render_fields", "run_callback", "run_task"]
