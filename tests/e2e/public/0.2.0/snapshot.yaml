# Every kind and field that is new in 0.2.0.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: web, namespace: shop}}
- apiVersion: v1
  kind: Node
  metadata: {name: a, labels: {kubernetes.io/hostname: a, topology.kubernetes.io/zone: east}}
  status: &room {allocatable: {cpu: "8", memory: 16Gi, pods: "110"}}
- apiVersion: v1
  kind: Node
  metadata: {name: b, labels: {kubernetes.io/hostname: b, topology.kubernetes.io/zone: west}}
  status: *room
- apiVersion: v1
  kind: Node
  metadata: {name: c, labels: {kubernetes.io/hostname: c, topology.kubernetes.io/zone: west}}
  status: *room

# Volumes.
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: late, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
  provisioner: disk.example.com
  volumeBindingMode: WaitForFirstConsumer
  allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [west]}]}]
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: disk.example.com}, spec: {storageCapacity: true}}
- apiVersion: storage.k8s.io/v1
  kind: CSIStorageCapacity
  metadata: {name: west, namespace: shop}
  storageClassName: late
  nodeTopology: {matchLabels: {topology.kubernetes.io/zone: west}}
  capacity: 100Gi
  maximumVolumeSize: 10Gi
- apiVersion: storage.k8s.io/v1
  kind: CSINode
  metadata: {name: c}
  spec:
    drivers: [{name: disk.example.com, topologyKeys: [topology.kubernetes.io/zone], allocatable: {count: 1}}]
- apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  metadata: {name: left-over}
  spec: {attacher: disk.example.com, nodeName: c, source: {persistentVolumeName: given}}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: given, labels: {speed: fast}}
  spec:
    capacity: {storage: 20Gi}
    accessModes: [ReadWriteOnce]
    storageClassName: late
    volumeMode: Block
    volumeAttributesClassName: gold
    claimRef: {namespace: shop, name: large, uid: large-1}
    csi: {driver: disk.example.com, volumeHandle: one}
  status: {phase: Bound}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: gce}, spec: {gcePersistentDisk: {pdName: one}}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: ebs}, spec: {awsElasticBlockStore: {volumeID: one}}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: cinder}, spec: {cinder: {volumeID: one}}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: azure}, spec: {azureDisk: {diskURI: one}}}
- {apiVersion: v1, kind: PersistentVolume, metadata: {name: portworx}, spec: {portworxVolume: {volumeID: one}}}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: large, namespace: shop, uid: large-1}
  spec:
    accessModes: [ReadWriteOnce]
    resources: {requests: {storage: 20Gi}}
    selector: {matchLabels: {speed: fast}}
    storageClassName: late
    volumeMode: Block
    volumeAttributesClassName: gold
  status: {phase: Pending}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: small, namespace: shop}
  spec: &small {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: late}
- apiVersion: v1
  kind: Pod
  metadata: {name: matched, namespace: shop}
  spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: large}}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: provisioned, namespace: shop}
  spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: small}}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: writer, namespace: shop}
  spec:
    nodeName: a
    volumes: &disks
    - {name: gce, gcePersistentDisk: {pdName: two, readOnly: true}}
    - {name: ebs, awsElasticBlockStore: {volumeID: two}}
    - {name: iscsi, iscsi: {iqn: two, readOnly: true}}
    - {name: rbd, rbd: {monitors: [m], image: two, pool: p, readOnly: true}}
    - {name: cinder, cinder: {volumeID: two}}
    - {name: azure, azureDisk: {diskURI: two}}
    - {name: portworx, portworxVolume: {volumeID: two}}
- {apiVersion: v1, kind: Pod, metadata: {name: same-disks, namespace: shop}, spec: {volumes: *disks}}

# Devices.
- {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {extendedResourceName: example.com/gpu}}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: a}
  spec: {driver: gpu.example.com, pool: {name: a}, nodeName: a, devices: [{name: one}, {name: two}]}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: remote}
  spec:
    driver: gpu.example.com
    pool: {name: remote}
    nodeSelector: &on-b {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [b]}]}]}
    devices: [{name: one, nodeName: b}, {name: two, nodeSelector: *on-b, allowMultipleAllocations: true}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {name: allocated, namespace: shop}
  spec: {devices: {requests: [{exactly: {deviceClassName: gpu, count: 1, adminAccess: false}}]}}
  status:
    allocation:
      devices: {results: [{driver: gpu.example.com, pool: remote, device: one, adminAccess: false}]}
      nodeSelector: *on-b
    reservedFor: [{name: with-device}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  metadata: {name: gpu, namespace: shop}
  spec: {spec: {devices: {requests: [{firstAvailable: [{deviceClassName: gpu, count: 2}]}]}}}
- apiVersion: v1
  kind: Pod
  metadata: {name: with-device, namespace: shop}
  spec:
    resourceClaims: [{name: own, resourceClaimTemplateName: gpu}, {name: named, resourceClaimName: allocated}]
  status: {resourceClaimStatuses: [{name: own, resourceClaimName: allocated}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: extended, namespace: shop}
  spec: {containers: [{name: main, resources: {requests: {example.com/gpu: "2"}}}]}

# Profiles, and Kubernetes' own gangs.
- apiVersion: v1
  kind: Pod
  metadata: {name: packed, namespace: shop, generation: 2}
  spec:
    schedulerName: packer
    workloadRef: {}
    schedulingGroup: {}
    containers: [{name: main, resources: {requests: {cpu: "2"}}}]

# Admission.
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 5, globalDefault: true, preemptionPolicy: Never}
- apiVersion: node.k8s.io/v1
  kind: RuntimeClass
  metadata: {name: vm}
  overhead: {podFixed: {cpu: 250m}}
  scheduling: {nodeSelector: {topology.kubernetes.io/zone: west}, tolerations: [{key: vm, operator: Exists}]}
- apiVersion: v1
  kind: LimitRange
  metadata: {name: bounds, namespace: shop}
  spec:
    limits:
    - {type: Container, min: {cpu: 100m}, max: {cpu: "4"},
       default: {cpu: "2"}, defaultRequest: {cpu: "1"}, maxLimitRequestRatio: {cpu: "2"}}
- apiVersion: v1
  kind: ResourceQuota
  metadata: {name: team, namespace: shop}
  spec:
    hard: {requests.cpu: "6"}
    scopes: [Terminating]
    scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [usual]}]}
  status: {used: {requests.cpu: "2"}}

# Workloads.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: shop}
  spec:
    replicas: 2
    paused: false
    selector: &selector {matchLabels: {app: web}}
    strategy: &rolling {type: RollingUpdate, rollingUpdate: {maxSurge: 50%, maxUnavailable: 0}}
    template: &template
      metadata: {labels: {app: web}}
      spec: {serviceAccountName: web, serviceAccount: web, runtimeClassName: vm, containers: [{name: main, image: web:1}]}
  status: &status {conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: timed out}]}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: web, namespace: shop}
  spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: 3}
- apiVersion: v1
  kind: ReplicationController
  metadata: {name: web, namespace: shop}
  spec: {replicas: 2, selector: {app: web}, template: *template}
  status: *status
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: web, namespace: shop}
  spec:
    replicas: 2
    selector: *selector
    template: *template
    volumeClaimTemplates: [{metadata: {name: data}, spec: *small}]
    podManagementPolicy: Parallel
    updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}
    ordinals: {start: 5}
  status: {updateRevision: web-1}
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: web, namespace: shop}
  spec: {selector: *selector, template: *template, updateStrategy: *rolling}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: report, namespace: shop}
  spec: &job
    parallelism: 6
    completions: 7
    suspend: true
    template:
      spec:
        activeDeadlineSeconds: 60
        containers: [{name: main, image: report:1}]
        volumes: [{name: work, ephemeral: {volumeClaimTemplate: {metadata: {labels: {use: work}}, spec: *small}}}]
  status: {succeeded: 2, conditions: [{type: Suspended, status: "True"}]}
- {apiVersion: batch/v1, kind: CronJob, metadata: {name: report, namespace: shop}, spec: {jobTemplate: {spec: *job}}}
- apiVersion: scheduling.volcano.sh/v1beta1
  kind: PodGroup
  metadata: {name: train, namespace: shop}
  spec: {minMember: 2, minResources: {cpu: "2"}, minTaskMember: {worker: 2}, networkTopology: {mode: soft}}
  status: {phase: Inqueue}
- apiVersion: scheduling.x-k8s.io/v1alpha1
  kind: PodGroup
  metadata: {name: train, namespace: shop}
  spec: {minMember: 2}
- apiVersion: v1
  kind: Pod
  metadata:
    name: member
    namespace: shop
    annotations:
      lodestone.scheduling/rules: 'gang: {name: train, minPods: 2, topologyKey: topology.kubernetes.io/zone}'
  spec: {containers: [{name: main, image: app}]}

# Evictions.
- apiVersion: v1
  kind: Pod
  metadata: {name: local, namespace: shop, annotations: {lodestone.scheduling/rules: 'rebalance: true'}}
  spec:
    containers: [{name: main, image: app}]
    volumes: [{name: logs, hostPath: {path: /var/log}}, {name: scratch, emptyDir: {medium: Memory}}]
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: web, namespace: shop}
  spec: {selector: {matchLabels: {app: web}}, unhealthyPodEvictionPolicy: AlwaysAllow}
  status: {currentHealthy: 2, desiredHealthy: 1, disruptionsAllowed: 1}
