"""SQLAlchemy's sessions and models, as Airflow gave them to DAG code.

Nothing imports this package until a query is made.
"""
