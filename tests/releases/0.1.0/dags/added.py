from airflow.sdk import DAG

dag = DAG('added')
