"""Tasks whose function runs in another Python interpreter.

The task's own process is the host, and the other interpreter its guest. The guest needs only the
standard library of Python 3.6, so `guest` and `link` keep to that, and import each other
relatively.
"""

from tradewind.operators.interpreters.operators import (
    BranchExternalPythonOperator,
    BranchPythonVirtualenvOperator,
    ExternalPythonOperator,
    PythonVirtualenvOperator,
)

__all__ = [
    "BranchExternalPythonOperator",
    "BranchPythonVirtualenvOperator",
    "ExternalPythonOperator",
    "PythonVirtualenvOperator",
]
