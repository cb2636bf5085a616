# For `promtool test rules`. Each story says which alerts fire at a moment: those, and no others.
rule_files: [../../deploy/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a failover is no alarm, but the loss of every scheduler is
    interval: 1m
    input_series:
      - {series: 'up{job="tradewind", instance="a"}', values: 1x2 0x20}
      - {series: 'up{job="tradewind", instance="b"}', values: 1x20}
      - {series: 'up{job="other", instance="c"}', values: 0x20}
      - series: tradewind_service_leading{job="tradewind", instance="a", service="scheduler"}
        values: 1x2 stale
      - series: tradewind_service_leading{job="tradewind", instance="b", service="scheduler"}
        values: 0x3 1x5 0x10
      - series: tradewind_service_up{job="tradewind", instance="b", service="scheduler"}
        values: 1x9 0x10
      - series: tradewind_service_restarts_total{job="tradewind", instance="b", service="scheduler"}
        values: 0x9 1+1x10
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 13m
        exp_samples:
          - {labels: '{alertname="TradewindNoScheduler"}', value: 1}
          - {labels: '{alertname="TradewindServiceDown"}', value: 1}
          - {labels: '{alertname="TradewindServiceRestarting"}', value: 1}
          - {labels: '{alertname="TradewindTargetDown"}', value: 1}

  - name: the last pod vanishes
    interval: 1m
    input_series:
      - {series: 'up{job="tradewind"}', values: 1 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: [{labels: '{alertname="TradewindNoTargets"}', value: 1}]

  - name: one lost canary is no alarm, but a run of them names its stage
    interval: 1m
    input_series:
      - series: tradewind_canary_failures_total{job="tradewind", stage="dispatched"}
        values: 0 1x9 4+4x10
    alert_rule_test:
      - {alertname: TradewindWorkDoesNotFlow, eval_time: 4m, exp_alerts: []}
      - alertname: TradewindWorkDoesNotFlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: tradewind, stage: dispatched, severity: critical}
            exp_annotations:
              summary: Canaries keep stopping before the stage 'dispatched'.
              description: "Tasks take the same way. Run: tradewind health"

  - name: a miss counts even as the first of its series, and a gap in the scrapes is none
    interval: 1m
    input_series:
      - {series: 'tradewind_sla_misses_total{job="tradewind", dag_id="old"}', values: 3x19 4x40}
      - {series: 'tradewind_sla_misses_total{job="tradewind", dag_id="new"}', values: _x20 1x40}
      - {series: 'tradewind_sla_misses_total{job="tradewind", dag_id="gap"}', values: 2 _x15 2x40}
      - {series: 'tradewind_sla_misses_total{job="tradewind", dag_id="met"}', values: _x20 0x40}
    promql_expr_test:
      - expr: &missed count by (dag_id) (ALERTS{alertname="TradewindSlaMissed"})
        eval_time: 25m
        exp_samples:
          - {labels: '{dag_id="old"}', value: 1}
          - {labels: '{dag_id="new"}', value: 1}
      - {expr: *missed, eval_time: 40m, exp_samples: []}

  - name: waiting is an alarm only where it lasts, at a limit that is used up
    interval: 1m
    input_series:
      - &scraped {series: 'up{job="tradewind"}', values: 1x70}
      - &led {series: 'tradewind_service_leading{job="tradewind", service="scheduler"}', values: 1x70}
      - {series: 'tradewind_pool_slots{job="tradewind", pool="spark"}', values: 4x70}
      - {series: 'tradewind_pool_slots_used{job="tradewind", pool="spark"}', values: 4x70}
      - {series: 'tradewind_pool_tasks_waiting{job="tradewind", pool="spark"}', values: 9x70}
      - {series: 'tradewind_pool_slots{job="tradewind", pool="roomy"}', values: 4x70}
      - {series: 'tradewind_pool_slots_used{job="tradewind", pool="roomy"}', values: 1x70}
      - {series: 'tradewind_pool_tasks_waiting{job="tradewind", pool="roomy"}', values: 9x70}
      - {series: 'tradewind_queue_slots{job="tradewind", queue="gpu"}', values: 0x70}
      - {series: 'tradewind_queue_tasks_waiting{job="tradewind", queue="gpu"}', values: 1x9 0x60}
      - {series: 'tradewind_dag_files_broken{job="tradewind"}', values: 0x29 1x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 6m
        exp_samples: [{labels: '{alertname="TradewindQueueUnserved"}', value: 1}]
      - expr: *firing
        eval_time: 61m
        exp_samples:
          - {labels: '{alertname="TradewindDagFilesBroken"}', value: 1}
          - {labels: '{alertname="TradewindPoolFull"}', value: 1}

  - name: a slow database keeps the scheduler busy
    interval: 1m
    input_series:
      - *scraped
      - *led
      - {series: 'tradewind_batch_step_seconds_total{job="tradewind", step="commit"}', values: 0+50x20}
      - {series: 'tradewind_batch_step_seconds_total{job="tradewind", step="read"}', values: 0+8x20}
      - {series: 'tradewind_commit_duration_seconds_bucket{job="tradewind", le="1.0"}', values: 0+5x20}
      - {series: 'tradewind_commit_duration_seconds_bucket{job="tradewind", le="2.5"}', values: 0+30x20}
      - {series: 'tradewind_commit_duration_seconds_bucket{job="tradewind", le="+Inf"}', values: 0+30x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 8m, exp_samples: []}
      - expr: *firing
        eval_time: 18m
        exp_samples:
          - {labels: '{alertname="TradewindCommitsSlow"}', value: 1}
          - {labels: '{alertname="TradewindSchedulerBusy"}', value: 1}
