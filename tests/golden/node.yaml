apiVersion: v1
kind: Node
metadata:
  name: west-3
  labels: {topology.kubernetes.io/zone: west, rack: r5}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
