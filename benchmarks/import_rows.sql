-- Fill the empty tables of an Airflow 2.11 with :dags DAGs of 20 tasks, each with :runs daily runs.

TRUNCATE dag, dag_run, task_instance, task_instance_history, task_map, xcom, job, variable, connection;

INSERT INTO dag (dag_id, is_paused, is_active, max_active_tasks, max_consecutive_failed_dag_runs, has_task_concurrency_limits)
SELECT 'dag_' || n, false, true, 16, 0, false FROM generate_series(0, :dags - 1) n;

INSERT INTO dag_run (id, dag_id, run_id, run_type, state, execution_date, data_interval_start, data_interval_end,
                     queued_at, start_date, end_date, conf, log_template_id)
SELECT row_number() OVER (ORDER BY day), dag_id, 'scheduled__' || to_char(day, 'YYYY-MM-DD"T00:00:00+00:00"'),
       'scheduled', 'success', day, day, day + '1 day', day + '1 day', day + '1 day', day + '25 hours', '\x80057d942e', 2
FROM dag, generate_series(0, :runs - 1) n, LATERAL (SELECT timestamptz '2010-01-01 00:00+00' + n * interval '24 hours' AS day) d;

INSERT INTO task_instance (dag_id, run_id, task_id, state, try_number, max_tries, queued_dttm, start_date, end_date,
                           hostname, unixname, pid, pool, pool_slots, queue, operator)
SELECT dag_id, run_id, 'task_' || n, 'success', CASE WHEN (id + n) % 50 = 0 THEN 2 ELSE 1 END, 1,
       start_date, start_date + n * interval '3 minutes', start_date + (n + 1) * interval '3 minutes',
       'worker-1', 'airflow', id % 30000, 'default_pool', 1, 'default', 'BashOperator'
FROM dag_run, generate_series(0, 19) n ORDER BY id;

INSERT INTO task_instance_history (id, dag_id, run_id, task_id, state, try_number, max_tries, start_date, end_date, pool, pool_slots)
SELECT row_number() OVER (), dag_id, run_id, task_id, 'failed', 1, 1, queued_dttm, start_date, pool, 1
FROM task_instance WHERE try_number = 2;

INSERT INTO xcom (dag_run_id, dag_id, run_id, task_id, key, value, timestamp)
SELECT id, dag_id, run_id, task_id, 'return_value', convert_to('{"rows": ' || id || ', "path": "s3://lake/' || dag_id || '"}', 'UTF8'), t.end_date
FROM task_instance t JOIN dag_run USING (dag_id, run_id) ORDER BY id;

-- Those of Airflow's indexes that an import can use.
CREATE INDEX ON dag_run (id);
CREATE INDEX ON dag_run (dag_id, execution_date);
CREATE INDEX ON task_instance (dag_id, run_id);
CREATE INDEX ON task_instance (state);
CREATE INDEX ON task_instance_history (dag_id, task_id, run_id, map_index, try_number);
CREATE INDEX ON xcom (dag_run_id, task_id, map_index, key);
VACUUM ANALYZE;
