# README.md describes every value, and values.schema.json refuses any other.

image:
  # Required: no image is published, so build and push one (docs/install.md).
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# What pods put in spec.schedulerName. Each release needs its own.
schedulerName: lodestone

# offload: Lodestone replaces InterPodAffinity and PodTopologySpread, and picks the node.
# assist: every built-in plugin stays on, and Lodestone adds its own rules.
# standalone: Lodestone schedules by itself, with no kube-scheduler.
# shadow: Lodestone only watches your schedulers, and compares their decisions with its own.
mode: offload

# Nominate a node when the scheduler's sample misses the good ones. Turning
# this off needs scheduler.percentageOfNodesToScore: 100.
steer: true
# Evict lower-priority pods for rules that the scheduler cannot see.
preempt: true

# Evict the pods that opt in, to bring them back to their rules.
rebalance:
  enabled: false
  # How long a violation must last before a pod is moved.
  after: 1m
  movesPerMinute: 30
# How often to audit the cluster for lodestone_audit_violations, such as 10m. Empty is never.
auditInterval: ""

# Scoring and timeouts: scores, scoringStrategy, balancedResources,
# hardPodAffinityWeight, defaultConstraints, profiles, reservationTimeout,
# maxStaleness, kubernetesVersion, featureGates.
config: {}

# The extender-only form and shadow mode always have one.
replicas: 2

# For the listeners that are reached from outside the pod. "::" on IPv6 clusters.
bindAddress: 0.0.0.0

extender:
  verbosity: 0
  port: 8888
  healthPort: 8081
  # How long the first list of the cluster may take.
  startupSeconds: 600
  extraArgs: []
  resources:
    requests:
      cpu: 250m
      memory: 256Mi

scheduler:
  image:
    repository: registry.k8s.io/kube-scheduler
    # Default: the cluster's version, cut to vX.Y.Z.
    tag: ""
    digest: ""
    pullPolicy: IfNotPresent
  verbosity: 0
  port: 10259
  # 0 is kube-scheduler's adaptive sample.
  percentageOfNodesToScore: 0
  clientConnection:
    qps: 5000
    burst: 5000
  # For each call to Lodestone. A bind includes a write to the API server.
  httpTimeout: 30s
  leaderElection:
    leaseDuration: 15s
    renewDeadline: 10s
    retryPeriod: 2s
  featureGates: {}
  extraArgs: []
  resources:
    requests:
      cpu: 250m
      memory: 256Mi

# Lodestone alone, behind mutual TLS, for a scheduler that you configure yourself.
extenderOnly:
  enabled: false
  # The profiles of your scheduler whose pods Lodestone judges. Empty is all.
  schedulerNames: []
  # Lodestone's own pod must get a node while Lodestone is down. Set one of the
  # next three.
  # Another scheduler, which does not call Lodestone.
  ownSchedulerName: ""
  # A fixed node.
  ownNodeName: ""
  # An extended resource. Your scheduler calls Lodestone only for pods that name it.
  managedResource: ""
  # A fixed address for the Service, for schedulers that have no cluster DNS.
  clusterIP: ""
  tls:
    # A Secret with tls.crt, tls.key and ca.crt. Default: the chart makes a CA
    # and both certificates, and keeps them across upgrades.
    existingSecret: ""
    validityDays: 3650
    # Where your scheduler finds its tls.crt, tls.key and ca.crt.
    clientDirectory: /etc/kubernetes/lodestone

# Catches pods that carry Lodestone's rules but name another scheduler.
admissionPolicy:
  enabled: true
  # Warn or Deny.
  action: Warn
  # Accepted besides this release's name, "lodestone" and "lodestone-*".
  otherSchedulerNames: []
  namespaceSelector: {}

# Gives this scheduler the pods of namespaces labelled
# lodestone.scheduling/scheduler=NAME, where the cluster has MutatingAdmissionPolicy.
namespaceOptIn:
  enabled: true

# In standalone mode: keeps Bindings and the Lease out of ordinary workloads' queue.
flowSchemas:
  enabled: true

rbac:
  create: true
  # For scheduler feature gates that read further resources.
  extraRules: []
serviceAccount:
  create: true
  name: ""
  annotations: {}

priorityClass:
  create: true
  name: ""
  value: 1000000000
podDisruptionBudget:
  enabled: true

networkPolicy:
  enabled: false
  # NetworkPolicyPeers. An empty list admits every source to that port.
  metricsFrom: []
  schedulerFrom: []

serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  # Also scrape kube-scheduler, with Prometheus' own token.
  scheduler: false
prometheusRule:
  enabled: false
  labels: {}

fullnameOverride: ""
podLabels: {}
podAnnotations: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
# Default: replicas prefer different nodes and zones.
affinity: {}
# On OpenShift, the ids 65532 are left out.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
