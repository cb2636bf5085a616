"""What DAG code borrows from Airflow besides the authoring interface, one module for each area.

None of it is loaded until a file imports it.
"""
