# Generated from charts/lodestone by hack/manifests. Do not edit.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection:
  qps: 5000
  burst: 5000
leaderElection:
  leaderElect: true
  resourceNamespace: "lodestone-system"
  resourceName: lodestone
  leaseDuration: 15s
  renewDeadline: 10s
  retryPeriod: 2s
percentageOfNodesToScore: 0
profiles:
  - schedulerName: "lodestone"
    plugins:
      multiPoint:
        disabled:
          - name: PodTopologySpread
          - name: InterPodAffinity
extenders:
  - urlPrefix: http://127.0.0.1:8888
    filterVerb: filter
    preemptVerb: preempt
    bindVerb: bind
    nodeCacheCapable: true
    httpTimeout: 30s
    # If true, pods would be placed against their rules while Lodestone is down.
    ignorable: false
