# At most two replicas to a node, and only on kubelets from 1.32 on.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: store
spec:
  replicas: 6
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
      annotations:
        lodestone.scheduling/rules: |
          maxPerDomain:
            - maxPods: 2
              topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: store}
          nodeVersions:
            - {field: kubeletVersion, operator: SemverGe, value: "1.32"}
    spec:
      schedulerName: lodestone
      containers:
        - name: main
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 10m, memory: 16Mi}
