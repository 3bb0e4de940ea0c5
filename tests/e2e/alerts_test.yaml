# For `promtool test rules`. test_chart_render.py renders rules.yaml, in the namespace ops.
rule_files: [rules.yaml]
tests:
  - name: Lodestone is down only once no replica is ready
    interval: 1m
    input_series:
      - series: 'lodestone_ready{job="lodestone",namespace="ops",pod="a"}'
        values: 1+0x2 0+0x30
      - series: 'lodestone_ready{job="lodestone",namespace="ops",pod="b"}'
        values: 1+0x15 0+0x15
    promql_expr_test:
      - expr: count by (pod) (ALERTS{alertname="LodestoneDown",alertstate="firing"})
        eval_time: 15m
        exp_samples: []
      - expr: count by (pod) (ALERTS{alertname="LodestoneReplicaNotReady",alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{pod="a"}', value: 1}]
      - expr: count by (pod) (ALERTS{alertname="LodestoneDown",alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{}', value: 1}]

  - name: another release does not hide replicas that cannot be scraped
    interval: 1m
    input_series:
      - series: 'up{job="lodestone",namespace="ops",pod="a"}'
        values: 0+0x20
      - series: 'lodestone_ready{job="lodestone",namespace="elsewhere",pod="other"}'
        values: 1+0x20
    promql_expr_test:
      - expr: count by (pod) (ALERTS{alertname="LodestoneDown",alertstate="firing"})
        eval_time: 5m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: count by (pod) (ALERTS{alertname="LodestoneReplicaNotReady",alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{pod="a"}', value: 1}]

  - name: a watch that hears a bookmark each minute is not stale
    interval: 1m
    input_series:
      - series: 'lodestone_watch_age_seconds{job="lodestone",namespace="ops",pod="a",kind="Pod"}'
        values: 0+60x5
      - series: 'lodestone_watch_age_seconds{job="lodestone",namespace="ops",pod="b",kind="Pod"}'
        values: 65+0x5
    promql_expr_test:
      - expr: count by (pod) (ALERTS{alertname="LodestoneWatchStale",alertstate="firing"})
        eval_time: 4m
        exp_samples: [{labels: '{pod="a"}', value: 1}]

  - name: one relist is normal
    interval: 1m
    input_series:
      - series: 'lodestone_watch_lists_total{job="lodestone",namespace="ops",pod="a",kind="Pod"}'
        values: 1+1x20
      - series: 'lodestone_watch_lists_total{job="lodestone",namespace="ops",pod="b",kind="Pod"}'
        values: 1+0x9 2+0x10
    promql_expr_test:
      - expr: count by (pod) (ALERTS{alertname="LodestoneRelisting",alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{pod="a"}', value: 1}]

  - name: one skipped object is reported
    interval: 1m
    input_series:
      - series: 'lodestone_watch_skipped_total{job="lodestone",namespace="ops",pod="a",kind="Pod"}'
        values: 0 0 1 1
      - series: 'lodestone_watch_skipped_total{job="lodestone",namespace="ops",pod="b",kind="Pod"}'
        values: 0+0x3
    promql_expr_test:
      - expr: count by (pod) (ALERTS{alertname="LodestoneSkippingObjects",alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{pod="a"}', value: 1}]

  - name: a slow filter counts and a slow bind does not
    interval: 1m
    input_series:
      - series: 'lodestone_request_duration_seconds_bucket{job="lodestone",namespace="ops",pod="a",verb="filter",le="0.1"}'
        values: 0+90x20
      - series: 'lodestone_request_duration_seconds_bucket{job="lodestone",namespace="ops",pod="a",verb="filter",le="1"}'
        values: 0+100x20
      - series: 'lodestone_request_duration_seconds_bucket{job="lodestone",namespace="ops",pod="a",verb="filter",le="+Inf"}'
        values: 0+100x20
      - series: 'lodestone_request_duration_seconds_bucket{job="lodestone",namespace="ops",pod="b",verb="bind",le="0.1"}'
        values: 0+0x20
      - series: 'lodestone_request_duration_seconds_bucket{job="lodestone",namespace="ops",pod="b",verb="bind",le="1"}'
        values: 0+100x20
      - series: 'lodestone_request_duration_seconds_bucket{job="lodestone",namespace="ops",pod="b",verb="bind",le="+Inf"}'
        values: 0+100x20
    promql_expr_test:
      - expr: count by (pod) (ALERTS{alertname="LodestoneSlowFilter",alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{pod="a"}', value: 1}]

  - name: binds fail when none succeeds, but not on a standby or for a rare refusal
    interval: 1m
    input_series:
      - series: 'lodestone_binds_total{job="lodestone",namespace="ops",pod="a"}'
        values: 0+0x20
      - series: 'lodestone_binds_failed_total{job="lodestone",namespace="ops",pod="a"}'
        values: 0+5x20
      - series: 'lodestone_binds_refused_total{job="lodestone",namespace="ops",pod="a"}'
        values: 0+0x20
      - series: 'lodestone_binds_total{job="lodestone",namespace="ops",pod="standby"}'
        values: 0+0x20
      - series: 'lodestone_binds_failed_total{job="lodestone",namespace="ops",pod="standby"}'
        values: 0+0x20
      - series: 'lodestone_binds_refused_total{job="lodestone",namespace="ops",pod="standby"}'
        values: 0+0x20
      - series: 'lodestone_binds_total{job="lodestone",namespace="ops",pod="busy"}'
        values: 0+100x20
      - series: 'lodestone_binds_failed_total{job="lodestone",namespace="ops",pod="busy"}'
        values: 0+0x20
      - series: 'lodestone_binds_refused_total{job="lodestone",namespace="ops",pod="busy"}'
        values: 0+1x20
    promql_expr_test:
      - expr: count by (pod) (ALERTS{alertname="LodestoneBindsFailing",alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{pod="a"}', value: 1}]

  - name: one failed write passes
    interval: 1m
    input_series:
      - series: 'lodestone_writes_failed_total{job="lodestone",namespace="ops",pod="a"}'
        values: 0+1x20
      - series: 'lodestone_writes_failed_total{job="lodestone",namespace="ops",pod="b"}'
        values: 0+0x16 1+0x3
    promql_expr_test:
      - expr: count by (pod) (ALERTS{alertname="LodestoneWritesFailing",alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{pod="a"}', value: 1}]

  - name: one expired reservation passes
    interval: 1m
    input_series:
      - series: 'lodestone_reservations_expired_total{job="lodestone",namespace="ops",pod="a"}'
        values: 0+1x10
      - series: 'lodestone_reservations_expired_total{job="lodestone",namespace="ops",pod="b"}'
        values: 0+0x5 1+0x4
    promql_expr_test:
      - expr: count by (pod) (ALERTS{alertname="LodestoneReservationsExpiring",alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{pod="a"}', value: 1}]

  - name: the own loop needs one leader, and is throttled only while pods wait
    interval: 1m
    input_series:
      - series: 'leader_election_master_status{job="lodestone",namespace="ops",pod="a"}'
        values: 1+0x15 0+0x15
      - series: 'leader_election_master_status{job="lodestone",namespace="ops",pod="b"}'
        values: 0+0x30
      - series: 'lodestone_write_limit{job="lodestone",namespace="ops",pod="a"}'
        values: 2+0x30
      - series: 'scheduler_pending_pods{job="lodestone",namespace="ops",pod="a",queue="active"}'
        values: 0+0x15 9+0x15
    promql_expr_test:
      - expr: count(ALERTS{alertname=~"LodestoneNoLeader|LodestoneThrottled"})
        eval_time: 15m
        exp_samples: []
      - expr: count by (pod) (ALERTS{alertname="LodestoneNoLeader",alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{}', value: 1}]
      - expr: count by (pod) (ALERTS{alertname="LodestoneThrottled",alertstate="firing"})
        eval_time: 29m
        exp_samples: [{labels: '{pod="a"}', value: 1}]

  - name: rebalancing is stalled only once a replacement has been overdue for a while
    interval: 1m
    input_series:
      - series: 'lodestone_rebalance_stalled{job="lodestone",namespace="ops",pod="a"}'
        values: 0+0x5 1+0x10
    promql_expr_test:
      - expr: count(ALERTS{alertname="LodestoneRebalancingStalled",alertstate="firing"})
        eval_time: 8m
        exp_samples: []
      - expr: count by (pod) (ALERTS{alertname="LodestoneRebalancingStalled",alertstate="firing"})
        eval_time: 14m
        exp_samples: [{labels: '{pod="a"}', value: 1}]

  - name: a schedulerName is unserved only once its pods have waited for a while
    interval: 1m
    input_series:
      - series: 'lodestone_unserved_pods{job="lodestone",namespace="ops",pod="a",scheduler_name="volcano"}'
        values: 2+0x20
    promql_expr_test:
      - expr: count(ALERTS{alertname="LodestoneUnservedSchedulerName",alertstate="firing"})
        eval_time: 8m
        exp_samples: []
      - expr: count by (scheduler_name) (ALERTS{alertname="LodestoneUnservedSchedulerName",alertstate="firing"})
        eval_time: 14m
        exp_samples: [{labels: '{scheduler_name="volcano"}', value: 1}]
