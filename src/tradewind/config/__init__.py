"""Settings, under Airflow's names. `settings` declares them; `sources` finds their text."""
