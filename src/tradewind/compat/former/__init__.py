"""Leads the old paths and names of providers' classes to the providers that are installed.

A class is found by its name in its provider's source, so no table has to follow the providers'
moves from one release to the next. `changes.toml` has what a name alone cannot tell.
"""
