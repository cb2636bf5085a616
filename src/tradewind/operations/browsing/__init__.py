"""Paging through what is stored, and changing it, within one person's rights.

Every function here takes a `View`, and gives nothing of a DAG that the view's user may not read.
None imports or runs user code.
"""
