# A Prometheus rule file. The chart narrows each job matcher to its own release.
groups:
  - name: lodestone
    rules:
      - alert: LodestoneDown
        expr: absent(lodestone_ready{job="lodestone"}) or max by (job, namespace) (lodestone_ready{job="lodestone"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Lodestone replica is ready, so its pods stay Pending.
      - alert: LodestoneReplicaNotReady
        expr: lodestone_ready{job="lodestone"} == 0 or up{job="lodestone"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} cannot take over: it is unreachable, or its snapshot is incomplete or stale."
      - alert: LodestoneWatchStale
        expr: lodestone_watch_age_seconds{job="lodestone"} > 120
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} has heard nothing of {{ $labels.kind }} for two minutes."
      - alert: LodestoneRelisting
        expr: increase(lodestone_watch_lists_total{job="lodestone"}[30m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} keeps losing its watch of {{ $labels.kind }} and listing again."
      - alert: LodestoneSkippingObjects
        expr: increase(lodestone_watch_skipped_total{job="lodestone"}[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} could not understand a {{ $labels.kind }}, and decides without it."
      - alert: LodestoneSlowFilter
        expr: >-
          histogram_quantile(0.99, sum by (job, namespace, pod, le)
          (rate(lodestone_request_duration_seconds_bucket{job="lodestone",verb="filter"}[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One filter call in a hundred takes {{ $labels.pod }} over 100 ms."
      - alert: LodestoneBindsFailing
        expr: >-
          (rate(lodestone_binds_failed_total{job="lodestone"}[5m]) + rate(lodestone_binds_refused_total{job="lodestone"}[5m]))
          > 0.1 * rate(lodestone_binds_total{job="lodestone"}[5m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} refuses or fails more than one bind for every ten that succeed."
      - alert: LodestoneWritesFailing
        expr: rate(lodestone_writes_failed_total{job="lodestone"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} cannot steer, wake or evict pods."
      - alert: LodestoneReservationsExpiring
        expr: increase(lodestone_reservations_expired_total{job="lodestone"}[30m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} held nodes for pods that the scheduler never bound."
      - alert: LodestoneNoLeader
        expr: max by (job, namespace) (leader_election_master_status{job="lodestone"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Lodestone replica holds the Lease, so its pods stay Pending.
      - alert: LodestoneThrottled
        expr: lodestone_write_limit{job="lodestone"} <= 4 and ignoring (queue) scheduler_pending_pods{job="lodestone",queue="active"} > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Pods wait because the API server is slow to take the Bindings of {{ $labels.pod }}."
      - alert: LodestoneRebalancingStalled
        expr: lodestone_rebalance_stalled{job="lodestone"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} evicted a pod whose replacement has got no node."
      - alert: LodestoneUnservedSchedulerName
        expr: max by (job, namespace, scheduler_name) (lodestone_unserved_pods{job="lodestone"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Pods wait for the schedulerName {{ $labels.scheduler_name }}, which nothing serves."
