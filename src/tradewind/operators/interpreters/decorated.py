"""The operators behind `@task.virtualenv`, `@task.external_python` and their branches."""

from tradewind.operators.decorators import _PythonDecoratedOperator
from tradewind.operators.interpreters.operators import (
    BranchExternalPythonOperator,
    BranchPythonVirtualenvOperator,
    ExternalPythonOperator,
    PythonVirtualenvOperator,
)


class _PythonVirtualenvDecoratedOperator(_PythonDecoratedOperator, PythonVirtualenvOperator):
    custom_operator_name = "@task.virtualenv"
    template_fields = PythonVirtualenvOperator.template_fields


class _PythonExternalDecoratedOperator(_PythonDecoratedOperator, ExternalPythonOperator):
    custom_operator_name = "@task.external_python"
    template_fields = ExternalPythonOperator.template_fields


class _BranchPythonVirtualenvDecoratedOperator(
    _PythonDecoratedOperator, BranchPythonVirtualenvOperator
):
    custom_operator_name = "@task.branch_virtualenv"
    template_fields = PythonVirtualenvOperator.template_fields


class _BranchExternalPythonDecoratedOperator(
    _PythonDecoratedOperator, BranchExternalPythonOperator
):
    custom_operator_name = "@task.branch_external_python"
    template_fields = ExternalPythonOperator.template_fields
