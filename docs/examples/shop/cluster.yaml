# The cluster of the tutorial, and of most examples in the manual.
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: Node
metadata:
  name: east-1
  labels: {kubernetes.io/hostname: east-1, topology.kubernetes.io/zone: east, rack: r1, disk: ssd}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: east-2
  labels: {kubernetes.io/hostname: east-2, topology.kubernetes.io/zone: east, rack: r1, disk: hdd}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: east-3
  labels: {kubernetes.io/hostname: east-3, topology.kubernetes.io/zone: east, rack: r2, disk: ssd}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels: {kubernetes.io/hostname: gpu-1, topology.kubernetes.io/zone: west, rack: r4, disk: ssd}
spec:
  taints: [{key: gpu, value: a100, effect: NoSchedule}]
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: west-1
  labels: {kubernetes.io/hostname: west-1, topology.kubernetes.io/zone: west, rack: r3, disk: ssd}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata:
  name: west-2
  labels: {kubernetes.io/hostname: west-2, topology.kubernetes.io/zone: west, rack: r3, disk: hdd}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
---
apiVersion: v1
kind: Pod
metadata:
  name: cache-a
  namespace: shop
  labels: {app: cache}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cache, uid: cache, controller: true}]
spec:
  nodeName: east-1
  containers: [{name: cache, image: "cache:1", resources: {requests: {cpu: "2", memory: 2Gi}}}]
  nodeSelector: {disk: ssd}
  tolerations: [{key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 600}]
---
apiVersion: v1
kind: Pod
metadata:
  name: cache-b
  namespace: shop
  labels: {app: cache}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: cache, uid: cache, controller: true}]
spec:
  nodeName: east-2
  containers: [{name: cache, image: "cache:1", resources: {requests: {cpu: "2", memory: 2Gi}}}]
  nodeSelector: {disk: ssd}
  tolerations: [{key: repair, operator: Exists, effect: NoExecute, tolerationSeconds: 600}]
---
apiVersion: v1
kind: Pod
metadata:
  name: db-0
  namespace: shop
  labels: {app: db}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: db, controller: true}]
spec:
  nodeName: east-1
  containers: [{name: db, image: "db:1", resources: {requests: {cpu: "2", memory: 2Gi}}}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: rack, labelSelector: {matchLabels: {app: db}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: db-1
  namespace: shop
  labels: {app: db}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: db, controller: true}]
spec:
  nodeName: east-3
  containers: [{name: db, image: "db:1", resources: {requests: {cpu: "2", memory: 2Gi}}}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: rack, labelSelector: {matchLabels: {app: db}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: db-2
  namespace: shop
  labels: {app: db}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: db, controller: true}]
spec:
  nodeName: west-1
  containers: [{name: db, image: "db:1", resources: {requests: {cpu: "2", memory: 2Gi}}}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: rack, labelSelector: {matchLabels: {app: db}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: db-3
  namespace: shop
  labels: {app: db}
  ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: db, controller: true}]
spec:
  containers: [{name: db, image: "db:1", resources: {requests: {cpu: "2", memory: 2Gi}}}]
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: rack, labelSelector: {matchLabels: {app: db}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: report
  namespace: shop
  labels: {app: report}
spec:
  containers: [{name: report, image: "report:1", resources: {requests: {cpu: "7", memory: 2Gi}}}]
  nodeSelector: {disk: ssd}
---
apiVersion: v1
kind: Pod
metadata:
  name: search
  namespace: shop
  labels: {app: search}
spec:
  nodeName: west-2
  containers: [{name: search, image: "search:1", resources: {requests: {cpu: "1", memory: 2Gi}}}]
  topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: search}}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: shop}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: disk.example.com
volumeBindingMode: WaitForFirstConsumer
