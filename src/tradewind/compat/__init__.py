"""Serves `airflow.*` from Tradewind's own classes.

`paths/` says what each path holds. One object stands behind all the paths of a name, so that
`isinstance` and `except` hold across them. `airflow.providers.*`, except `standard`, are the real
packages, wherever they are installed.
"""

from tradewind.compat.finder import install

__all__ = ["install"]
