# Prometheus rules. They take each job whose name begins with `tradewind` for one installation.
groups:
  - name: tradewind-services
    rules:
      - alert: TradewindNoScheduler
        expr: |
          count by (job) (up{job=~"tradewind.*"})
            unless on (job) tradewind_service_leading{service="scheduler"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No scheduler is committing batches, so no task starts."
          description: "None runs, it hangs, or the database is away. Run: tradewind health"

      - alert: TradewindWorkDoesNotFlow
        expr: sum by (job, stage) (increase(tradewind_canary_failures_total[2m])) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "Canaries keep stopping before the stage '{{ $labels.stage }}'."
          description: "Tasks take the same way. Run: tradewind health"

      - alert: TradewindTargetDown
        expr: up{job=~"tradewind.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          description: "Its command has stopped, or the scraper lacks [metrics] token."

      - alert: TradewindNoTargets
        # Targets that are discovered, as pods are, vanish, and every other rule falls silent.
        expr: absent(up{job=~"tradewind.*"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus knows of nothing of Tradewind's to scrape."
          description: "No pod is left, or the name of its job does not begin with tradewind."

      - alert: TradewindServiceDown
        expr: tradewind_service_up == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.service }} on {{ $labels.instance }} is down or stalled."
          description: "Run: tradewind incidents show"

      - alert: TradewindServiceRestarting
        expr: increase(tradewind_service_restarts_total[15m]) > 2.5
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.service }} on {{ $labels.instance }} keeps being restarted."
          description: "Run: tradewind incidents list"

      - alert: TradewindSchedulerBusy
        expr: sum by (job) (rate(tradewind_batch_step_seconds_total[5m])) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The scheduler is in a batch for over 90% of the time."
          description: "To see in which step, run: tradewind profile"

      - alert: TradewindCommitsSlow
        expr: |
          histogram_quantile(0.95,
            sum by (job, le) (rate(tradewind_commit_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One commit in twenty takes over a second."
          description: "Every step of every run waits for one. Look at the database's disk and locks."

  - name: tradewind-work
    rules:
      - alert: TradewindSlaMissed
        # The second half is for a series that first appears with a miss already in it.
        expr: |
          sum by (job, dag_id) (
            increase(tradewind_sla_misses_total[15m]) > 0
            or (tradewind_sla_misses_total > 0 unless last_over_time(tradewind_sla_misses_total[1h] offset 15m))
          )
        labels: {severity: warning}
        annotations:
          summary: "DAG {{ $labels.dag_id }} has missed an SLA or a deadline."
          description: "For the cause, run: tradewind slas list {{ $labels.dag_id }}"

      - alert: TradewindQueueUnserved
        # Here and below, `last_over_time` bridges a change of leader, which would restart `for`.
        expr: |
          max by (job, queue) (
            last_over_time(tradewind_queue_tasks_waiting[1m]) > 0
            and last_over_time(tradewind_queue_slots[1m]) == 0
          )
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Tasks wait in queue {{ $labels.queue }}, which has no worker."
          description: "Run: tradewind celery worker --queues {{ $labels.queue }}"

      - alert: TradewindPoolFull
        expr: |
          max by (job, pool) (
            last_over_time(tradewind_pool_tasks_waiting[1m]) > 0
            and last_over_time(tradewind_pool_slots_used[1m]) >= last_over_time(tradewind_pool_slots[1m])
          )
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Tasks have waited for an hour at pool {{ $labels.pool }}."
          description: "It is full, or does not exist. Run: tradewind pools list"

      - alert: TradewindDagFilesBroken
        expr: max by (job) (last_over_time(tradewind_dag_files_broken[1m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "DAG files cannot be imported ({{ $value }})."
          description: "Run: tradewind dags list-import-errors"
