"""The warm-up of a base process."""

import os
import subprocess
import sys

PROGRAM = """
from tradewind.loader.warming import warm_up
from tradewind.worker import attempt_process, rehearsal
attempt_process.prepare()
warm_up(rehearsal.in_base)
rehearsal.in_spare()
"""


def test_it_logs_no_failure_where_settings_have_every_task_ask_something(tmp_path):
    env = os.environ | {
        "TRADEWIND_HOME": str(tmp_path),
        "TRADEWIND__CORE__DEFAULT_TASK_EXECUTION_TIMEOUT": "60",
        "TRADEWIND__STATE_STORE__CLEAR_ON_SUCCESS": "True",
    }
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=env, capture_output=True, check=True)
    assert (done.stdout, done.stderr) == (b"", b"")
