# Every kind, field and annotation that 0.1.0 reads. Each pending pod is named for what it tries.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: retail}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: data, labels: {team: storage}}}

- apiVersion: v1
  kind: Node
  metadata:
    name: a1
    labels: {kubernetes.io/hostname: a1, topology.kubernetes.io/zone: a, rack: r1, disk: ssd, driver: "12.4"}
  spec: {providerID: "aws:///a/i-1"}
  status:
    capacity: {cpu: "9", memory: 17Gi, pods: "20"}
    allocatable: &room {cpu: "8", memory: 16Gi, ephemeral-storage: 50Gi, pods: "20"}
    nodeInfo: &new {kernelVersion: 6.1.0-13, containerRuntimeVersion: "containerd://2.0.1", kubeletVersion: v1.34.3}
    images: [{names: ["shop/web:1"], sizeBytes: 600000000}]
- apiVersion: v1
  kind: Node
  metadata:
    name: a2
    labels: {kubernetes.io/hostname: a2, topology.kubernetes.io/zone: a, rack: r2, disk: hdd, driver: "11.8"}
  spec: {taints: [{key: spot, effect: PreferNoSchedule}]}
  status:
    allocatable: *room
    nodeInfo: {kernelVersion: 5.4.0, containerRuntimeVersion: "docker://24.0.7", kubeletVersion: v1.32.3}
- apiVersion: v1
  kind: Node
  metadata:
    name: b1
    labels: {kubernetes.io/hostname: b1, topology.kubernetes.io/zone: b, rack: r3, disk: ssd, driver: "12.4"}
  status: {allocatable: *room, nodeInfo: *new}
- apiVersion: v1
  kind: Node
  metadata:
    name: b2
    labels: {kubernetes.io/hostname: b2, topology.kubernetes.io/zone: b, rack: r4}
    annotations: {io.rancher.scheduler.require_any: team=ml}
  spec: {unschedulable: true, taints: [{key: gpu, value: "yes", effect: NoExecute}]}
  status: {allocatable: *room, nodeInfo: *new}

- {apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {selector: {app: web}}}
- apiVersion: v1
  kind: ReplicationController
  metadata: {name: cache, namespace: shop}
  spec: {replicas: 2, selector: {app: cache}, template: {metadata: {labels: {app: cache}}, spec: {containers: [{name: a}]}}}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: web-5d4f, namespace: shop}
  spec: {replicas: 3, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}}}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db, namespace: data}
  spec:
    replicas: 2
    selector: {matchLabels: {app: db}}
    template: {metadata: {labels: {app: db}}}
    volumeClaimTemplates: [{metadata: {name: files}}]
- {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, volumeBindingMode: WaitForFirstConsumer}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: local}
  spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: In, values: [r2]}]}]}}}
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: files, namespace: shop}, spec: {volumeName: local}}
- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: volumes-scratch, namespace: shop}, spec: {storageClassName: late}}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: web, namespace: shop}
  spec: {selector: {matchLabels: {app: web}}}
  status: {disruptionsAllowed: 1, disruptedPods: {web-1: "2020-01-02T00:00:00Z"}}

# Running pods.
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-0
    generateName: web-5d4f-
    namespace: shop
    uid: web-0
    resourceVersion: "7"
    labels: {app: web, pod-template-hash: 5d4f}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d4f, uid: web, controller: true}]
  spec:
    nodeName: a1
    hostNetwork: true
    containers:
    - name: a
      image: shop/web:1
      ports: [{hostPort: 80, containerPort: 80, protocol: TCP, hostIP: 10.0.0.1}]
      resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "4"}}
    initContainers: [{name: proxy, restartPolicy: Always, resources: {requests: {cpu: 500m}}}]
  status:
    phase: Running
    startTime: "2020-01-01T00:00:00Z"
    containerStatuses: [{name: a, allocatedResources: {cpu: "3"}, resources: {requests: {cpu: "2"}}}]
    initContainerStatuses: [{name: proxy, resources: {requests: {cpu: "1"}}}]
- apiVersion: v1
  kind: Pod
  metadata: {name: web-1, namespace: shop, labels: {app: web}, deletionTimestamp: "2020-01-02T00:00:00Z"}
  spec: {nodeName: b1, resources: {requests: {cpu: 500m, memory: 6Gi}}, containers: [{name: a}]}
  status: {allocatedResources: {cpu: 750m}, resources: {requests: {cpu: "1"}}}
- apiVersion: v1
  kind: Pod
  metadata: {name: finished, namespace: shop}
  spec: {nodeName: b1, containers: [{name: a, resources: {requests: {cpu: "8"}}}]}
  status: {phase: Succeeded}
- apiVersion: v1
  kind: Pod
  metadata: {name: db-0, namespace: data, labels: {app: db}}
  spec:
    nodeName: a2
    containers: [{name: a, resources: {requests: {cpu: "2", memory: 2Gi}}}]
    affinity:
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: rack, labelSelector: {matchLabels: {app: api}}, namespaces: [shop]}

# Pending pods.
- apiVersion: v1
  kind: Pod
  metadata: {name: resources, namespace: shop}
  spec:
    schedulerName: lodestone
    priorityClassName: high
    priority: 100
    preemptionPolicy: Never
    resources: {requests: {cpu: "4", memory: 1Gi}}
    overhead: {cpu: 250m}
    containers: [{name: a}]
  status:
    phase: Pending
    conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: 0/4 nodes are available}]
- apiVersion: v1
  kind: Pod
  metadata: {name: ports, namespace: shop}
  spec: {schedulerName: lodestone, containers: [{name: a, ports: [{hostPort: 80, containerPort: 80}]}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: other-scheduler, namespace: shop}
  spec: {schedulerName: other, nodeSelector: {disk: ssd}, containers: [{name: a, image: "shop/web:1"}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: tolerations, namespace: shop, labels: {team: ml}}
  spec:
    schedulerName: lodestone
    containers: [{name: a}]
    tolerations:
    - {key: gpu, operator: Equal, value: "yes", effect: NoExecute, tolerationSeconds: 60}
    - {key: node.kubernetes.io/unschedulable, operator: Exists}
- apiVersion: v1
  kind: Pod
  metadata: {name: node-affinity, namespace: shop}
  spec:
    schedulerName: lodestone
    containers: [{name: a}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions: [{key: disk, operator: Exists}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [a1]}]
        preferredDuringSchedulingIgnoredDuringExecution: &prefers-hdd
        - {weight: 10, preference: {matchExpressions: [{key: disk, operator: In, values: [hdd]}]}}
- apiVersion: v1
  kind: Pod
  metadata: {name: pod-affinity, namespace: shop, labels: {app: api}}
  spec:
    schedulerName: lodestone
    containers: [{name: a}]
    affinity:
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: topology.kubernetes.io/zone
          labelSelector: {matchExpressions: [{key: app, operator: In, values: [db]}]}
          namespaceSelector: {matchLabels: {team: storage}}
          matchLabelKeys: [tier]
          mismatchLabelKeys: [tenant]
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 5, podAffinityTerm: {topologyKey: rack, labelSelector: {matchLabels: {app: db}}, namespaces: [data]}}
- apiVersion: v1
  kind: Pod
  metadata: {name: spread, namespace: shop, labels: {app: web, pod-template-hash: 5d4f}}
  spec:
    schedulerName: lodestone
    containers: [{name: a}]
    topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: rack
      whenUnsatisfiable: DoNotSchedule
      labelSelector: {matchLabels: {app: web}}
      minDomains: 2
      nodeAffinityPolicy: Honor
      nodeTaintsPolicy: Honor
      matchLabelKeys: [pod-template-hash]
- apiVersion: v1
  kind: Pod
  metadata: {name: default-spread, namespace: shop, labels: {app: web}}
  spec: {schedulerName: lodestone, containers: [{name: a}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: volumes, namespace: shop}
  spec:
    schedulerName: lodestone
    containers: [{name: a}]
    volumes: [{name: files, persistentVolumeClaim: {claimName: files}}, {name: scratch, ephemeral: {}}]
    resourceClaims: [{name: gpu}]
    schedulingGates: [{name: example.com/quota}]
  status: {nominatedNodeName: a2}
- apiVersion: v1
  kind: Pod
  metadata:
    name: required-rules
    namespace: shop
    labels: {app: api}
    annotations:
      lodestone.scheduling/rules: |
        maxPerDomain:
        - maxPods: 1
          topologyKey: rack
          labelSelector: {matchExpressions: [{key: app, operator: Exists}]}
          namespaces: [shop]
          namespaceSelector: {matchLabels: {team: none}}
        podAffinity:
        - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: db}}, namespaces: [data]}
        - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}, namespaceSelector: {}}
        nodeVersions:
        - {field: kubeletVersion, operator: SemverLt, value: "1.34"}
        - {field: kernelVersion, operator: SemverGe, value: "5.4"}
        - {field: containerRuntimeVersion, operator: SemverGt, value: "1"}
        - {key: driver, operator: SemverLe, value: "12"}
        topologySpread:
        - maxSkew: 1
          topologyKey: disk
          labelSelector: {}
          minDomains: 2
          nodeAffinityPolicy: Ignore
          nodeTaintsPolicy: Honor
          matchLabelKeys: [app]
  spec: {schedulerName: lodestone, containers: [{name: a}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: relaxed-rules
    namespace: shop
    labels: {app: web}
    creationTimestamp: "2020-01-01T00:00:00Z"
    annotations:
      lodestone.scheduling/rules: |
        strictPreferences: true
        maxPerDomain: [{maxPods: 1, topologyKey: rack, labelSelector: {matchLabels: {app: web}}, relaxAfter: 5m}]
        podAffinity: [{topologyKey: rack, labelSelector: {matchLabels: {app: db}}, namespaces: [data], relaxAfter: 90s}]
        nodeVersions: [{key: driver, operator: SemverEq, value: "12.4", relaxAfter: 1h}]
        topologySpread: [{maxSkew: 1, topologyKey: rack, labelSelector: {matchLabels: {app: web}}, relaxAfter: 5m}]
  spec:
    schedulerName: lodestone
    containers: [{name: a}]
    affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: *prefers-hdd}}
    topologySpreadConstraints: [{maxSkew: 9, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}]
- apiVersion: v1
  kind: Pod
  metadata: {name: invalid-rules, namespace: shop, annotations: {lodestone.scheduling/rules: "maxPerDomain: [{maxPods: -1}]"}}
  spec: {schedulerName: lodestone, containers: [{name: a}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: cattle-required
    namespace: shop
    annotations:
      io.rancher.stack_service.name: web
      io.rancher.scheduler.affinity/host_label: io.rancher.host.zone=a, io.rancher.host.docker_version=24.0
      io.rancher.scheduler.affinity/host_label_ne: io.rancher.host.provider=aws
      io.rancher.scheduler.affinity/container_label: io.rancher.stack.name=data
      io.rancher.scheduler.affinity/container_label_ne: io.rancher.stack_service.name=${stack_name}/${service_name}
      io.rancher.scheduler.affinity/container: data/db-0
      io.rancher.scheduler.affinity/container_ne: web-0
  spec: {schedulerName: lodestone, containers: [{name: a}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: cattle-soft
    namespace: shop
    annotations:
      io.rancher.scheduler.affinity/host_label_soft: io.rancher.host.linux_kernel_version=6.1
      io.rancher.scheduler.affinity/host_label_soft_ne: disk=hdd
      io.rancher.scheduler.affinity/container_label_soft: app=web
      io.rancher.scheduler.affinity/container_label_soft_ne: app=db
      io.rancher.scheduler.affinity/container_soft: web-0
      io.rancher.scheduler.affinity/container_soft_ne: data/db-0
  spec: {schedulerName: lodestone, containers: [{name: a}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: cattle-global
    namespace: shop
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: agent, controller: true}]
    annotations:
      io.rancher.scheduler.global: "true"
      io.rancher.scheduler.affinity/host_label: disk=ssd
      io.rancher.scheduler.affinity/container: absent
  spec: {schedulerName: lodestone, containers: [{name: a}]}
