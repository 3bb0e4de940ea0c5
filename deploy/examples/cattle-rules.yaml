# Rancher Cattle's rules: one replica to a node, beside a web pod if there is one.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 3
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
      annotations:
        io.rancher.scheduler.affinity/container_label_ne: io.rancher.stack_service.name=${stack_name}/${service_name}
        io.rancher.scheduler.affinity/container_label_soft: app=web
    spec:
      schedulerName: lodestone
      containers:
        - name: main
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: 10m, memory: 16Mi}
