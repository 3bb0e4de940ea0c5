# Even between the zones, and at most two to a rack, which Kubernetes cannot say.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: shop
spec:
  replicas: 4
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
      annotations:
        lodestone.scheduling/rules: |
          maxPerDomain:
            - {maxPods: 2, topologyKey: rack, labelSelector: {matchLabels: {app: api}}}
    spec:
      containers:
        - name: api
          image: api:1
          resources:
            limits: {cpu: "1", memory: 1Gi}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {app: api}
