# One of each kind that makes pods, and two that make none.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, labels: {tier: system}}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: agent, image: agent, resources: {requests: {cpu: "5"}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: queue, labels: {tier: data}}
spec:
  replicas: 3
  selector: {matchLabels: {app: queue}}
  template:
    metadata:
      labels: {app: queue}
      annotations:
        lodestone.scheduling/rules: "maxPerDomain: [{maxPods: 1, topologyKey: rack, labelSelector: {matchLabels: {app: queue}}}]"
    spec:
      containers: [{name: queue, image: queue}]
  volumeClaimTemplates: [{metadata: {name: data}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: train, labels: {tier: batch}}
spec:
  parallelism: 4
  completions: 2
  template:
    spec:
      tolerations: [{key: gpu, operator: Exists}]
      nodeSelector: {rack: r4}
      containers: [{name: train, image: train}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: edge, labels: {tier: edge}}
spec:
  replicas: 6
  selector: {matchLabels: {app: edge}}
  template:
    metadata: {labels: {app: edge}}
    spec:
      hostNetwork: true
      containers: [{name: edge, image: edge, ports: [{containerPort: 443}]}]
---
apiVersion: v1
kind: Service
metadata: {name: edge, labels: {tier: edge}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
