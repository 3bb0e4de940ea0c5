# A new version of a Deployment that already has a replica in each zone.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: queue
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels: {app: queue}
  template:
    metadata:
      labels: {app: queue}
    spec:
      containers:
        - name: queue
          image: queue:2
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: topology.kubernetes.io/zone
              labelSelector:
                matchLabels: {app: queue}
