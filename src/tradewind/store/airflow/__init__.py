"""Reading the database of an Airflow 1.10, 2 or 3.

The server or the file is opened for reading alone. Columns are looked for by name, so no release's
schema is assumed, and one that a release lacks reads as None. Nothing is unpickled.
"""
