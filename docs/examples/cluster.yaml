# The cluster that the examples of the rules pages are judged against.
apiVersion: v1
kind: List
items:
  - kind: Node
    metadata:
      name: a1
      labels: {kubernetes.io/hostname: a1, topology.kubernetes.io/zone: a, rack: r1, disk: ssd}
    status:
      allocatable: {cpu: 8, memory: 32Gi, pods: 110}
      nodeInfo: {kubeletVersion: v1.33.4-eks-db838b0, kernelVersion: 5.15.0-91-generic}
  - kind: Node
    metadata:
      name: a2
      labels: {kubernetes.io/hostname: a2, topology.kubernetes.io/zone: a, rack: r1, disk: hdd}
    status:
      allocatable: {cpu: 8, memory: 32Gi, pods: 110}
      nodeInfo: {kubeletVersion: v1.32.3, kernelVersion: 5.4.0-200-generic}
  - kind: Node
    metadata:
      name: b1
      labels: {kubernetes.io/hostname: b1, topology.kubernetes.io/zone: b, rack: r2, disk: hdd}
    status:
      allocatable: {cpu: 8, memory: 32Gi, pods: 110}
      nodeInfo: {kubeletVersion: v1.34.3, kernelVersion: 6.1.0-28-amd64}
  - kind: Pod
    metadata:
      name: web-1
      labels: {app: web}
      annotations: {io.rancher.stack_service.name: web}
    spec: {nodeName: a1}
  - kind: Pod
    metadata:
      name: web-2
      labels: {app: web}
      annotations: {io.rancher.stack_service.name: web}
    spec: {nodeName: a2}
  - kind: Pod
    metadata: {name: cache-1, labels: {app: cache}}
    spec: {nodeName: a1}
  - kind: Pod
    metadata: {name: cache-2, labels: {app: cache}}
    spec: {nodeName: b1}
  - kind: Pod
    metadata: {name: db-0, labels: {app: db}}
    spec: {nodeName: a2}
