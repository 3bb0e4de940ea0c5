# Two zones of two racks. gpu-1 is tainted, so that only GPU jobs run there.
---
apiVersion: v1
kind: Node
metadata:
  name: east-1
  labels:
    kubernetes.io/hostname: east-1
    topology.kubernetes.io/zone: east
    rack: r1
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: east-2
  labels:
    kubernetes.io/hostname: east-2
    topology.kubernetes.io/zone: east
    rack: r1
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: east-3
  labels:
    kubernetes.io/hostname: east-3
    topology.kubernetes.io/zone: east
    rack: r2
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: west-1
  labels:
    kubernetes.io/hostname: west-1
    topology.kubernetes.io/zone: west
    rack: r3
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: west-2
  labels:
    kubernetes.io/hostname: west-2
    topology.kubernetes.io/zone: west
    rack: r3
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels:
    kubernetes.io/hostname: gpu-1
    topology.kubernetes.io/zone: west
    rack: r4
spec:
  taints:
    - {key: nvidia.com/gpu, effect: NoSchedule}
status:
  allocatable: {cpu: "16", memory: 64Gi, pods: "110", nvidia.com/gpu: "2"}
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: v1
kind: Pod
metadata:
  name: cache
  namespace: shop
  labels: {app: cache}
spec:
  nodeName: west-1
  containers:
    - name: cache
      image: redis:7
      resources:
        requests: {cpu: "2", memory: 8Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: queue-5d4f-a
  namespace: shop
  labels: {app: queue, pod-template-hash: 5d4f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: queue-5d4f, uid: queue, controller: true}]
spec:
  nodeName: east-3
  containers: [{name: queue, image: "queue:1"}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: queue}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: queue-5d4f-b
  namespace: shop
  labels: {app: queue, pod-template-hash: 5d4f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: queue-5d4f, uid: queue, controller: true}]
spec:
  nodeName: west-2
  containers: [{name: queue, image: "queue:1"}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: queue}}}
---
# With this, kinds that the file lacks, such as quotas, count as empty rather than unknown.
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: shop}
