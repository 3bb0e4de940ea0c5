# The fields and kinds that are new in 0.3.0.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: a, labels: {kubernetes.io/hostname: a}}
  status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
- apiVersion: v1
  kind: Node
  metadata: {name: b, labels: {kubernetes.io/hostname: b}}
  spec:
    taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]
  status:
    allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
    conditions:
    - type: Ready
      status: "False"
      lastHeartbeatTime: "2026-01-01T12:00:00Z"
      reason: KubeletNotReady
      message: the runtime is down
- apiVersion: v1
  kind: Pod
  metadata: {name: waits, namespace: shop}
  spec: {restartPolicy: Never, containers: [{name: main, image: app}]}

# Pods that have a node and do not start.
- apiVersion: v1
  kind: Pod
  metadata: {name: pulls, namespace: shop, uid: u1}
  spec:
    nodeName: a
    os: {name: linux}
    initContainers: [{name: once, image: app}, {name: proxy, image: app, restartPolicy: Always}]
    containers: [{name: main, image: absent}]
  status:
    phase: Pending
    conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-01-01T11:00:00Z"}]
    initContainerStatuses:
    - {name: once, state: {terminated: {exitCode: 0}}}
    - {name: proxy, state: {running: {}}}
    containerStatuses:
    - {name: main, state: {waiting: {reason: ImagePullBackOff, message: not found}}}
- apiVersion: v1
  kind: Pod
  metadata: {name: refused, namespace: shop}
  spec: {nodeName: a, containers: [{name: main, image: app}]}
  status: {phase: Failed, reason: OutOfcpu, message: too little}
- apiVersion: v1
  kind: Event
  metadata: {name: pulls.1, namespace: shop}
  involvedObject: {kind: Pod, namespace: shop, name: pulls, uid: u1}
  type: Warning
  reason: Failed
  message: not found
  source: {component: kubelet}
  reportingComponent: kubelet
  count: 2
  eventTime: "2026-01-01T11:01:00.000001Z"
  lastTimestamp: "2026-01-01T11:02:00Z"
  series: {count: 2, lastObservedTime: "2026-01-01T11:02:00.000001Z"}

# Controllers, queues and gangs.
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: agent, namespace: shop}
  spec:
    selector: {matchLabels: {app: agent}}
    template:
      metadata: {labels: {app: agent}}
      spec: {containers: [{name: main, image: app}]}
  status: {desiredNumberScheduled: 1}
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db, namespace: shop}
  spec:
    serviceName: db
    updateStrategy: {rollingUpdate: {maxUnavailable: 2}}
    selector: {matchLabels: {app: db}}
    template:
      metadata: {labels: {app: db}}
      spec: {containers: [{name: main, image: app}]}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: train, namespace: shop, labels: {kueue.x-k8s.io/queue-name: team}}
  spec:
    suspend: true
    template:
      spec: {restartPolicy: Never, containers: [{name: main, image: app}]}
  status: {failed: 1}
- apiVersion: kueue.x-k8s.io/v1beta1
  kind: Workload
  metadata: {name: job-train-abcde, namespace: shop}
  spec: {queueName: team, active: true}
  status:
    conditions: [{type: QuotaReserved, status: "False", reason: Pending, message: no quota}]
    admissionChecks: [{name: nodes, state: Pending, message: asked for}]
- apiVersion: scheduling.volcano.sh/v1beta1
  kind: PodGroup
  metadata: {name: ring, namespace: shop}
  spec: {minMember: 2, queue: research, subGroupPolicy: [{networkTopology: {mode: soft}}]}

# Autoscalers.
- apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {name: main}
  spec:
    weight: 10
    replicas: 1
    limits: {cpu: 8}
    template:
      metadata: {labels: {team: a}}
      spec:
        requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [east]}]
        taints: [{key: team, value: a, effect: NoSchedule}]
        nodeClassRef: {kind: EC2NodeClass, name: linux}
  status: {resources: {cpu: 4}, conditions: [{type: Ready, status: "False"}]}
- apiVersion: karpenter.sh/v1
  kind: NodeClaim
  metadata: {name: main-abcde, labels: {karpenter.sh/nodepool: main}}
  status:
    nodeName: b
    capacity: {cpu: 4}
    allocatable: {cpu: 3900m}
    conditions: [{type: Launched, status: "True"}]
- apiVersion: karpenter.k8s.aws/v1
  kind: EC2NodeClass
  metadata: {name: linux}
  status: {conditions: [{type: SubnetsReady, status: "False"}]}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: cluster-autoscaler-status, namespace: kube-system}
  data:
    status: |
      autoscalerStatus: Running
      nodeGroups: [{name: eks-web-1234, health: {status: Healthy, maxSize: 0}}]
- apiVersion: lodestone.scheduling/v1
  kind: NodeGroup
  metadata: {name: large}
  spec:
    minSize: 1
    maxSize: 2
    zones: [east]
    template:
      metadata: {labels: {size: large}}
      status: {allocatable: {cpu: 64, memory: 256Gi}}

# Devices.
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: gpu}
  spec:
    selectors: [{cel: {expression: "device.driver == 'gpu.example.com'"}}]
    config: [{opaque: &opaque {driver: gpu.example.com, parameters: {mode: shared}}}]
- apiVersion: resource.k8s.io/v1
  kind: DeviceTaintRule
  metadata: {name: repair}
  spec:
    deviceSelector: {driver: gpu.example.com, pool: a, device: half}
    taint: {key: repair, effect: NoSchedule}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: a}
  spec:
    driver: gpu.example.com
    nodeName: a
    pool: {name: a, generation: 1, resourceSliceCount: 1}
    sharedCounters: [{name: card, counters: {memory: {value: 80Gi}}}]
    devices:
    - name: half
      attributes: {index: {int: 0}, mig: {bool: true}, root: {string: r0}, driver: {version: 1.2.3}}
      consumesCounters: [{counterSet: card, counters: {memory: {value: 40Gi}}}]
    - name: shared
      allowMultipleAllocations: true
      attributes: {index: {int: 1}, root: {string: r0}}
      capacity:
        memory: {value: 40Gi, requestPolicy: {default: 10Gi, validRange: {min: 10Gi, max: 30Gi, step: 10Gi}}}
        lanes: {value: "4", requestPolicy: {default: "1", validValues: ["1", "2"]}}
      taints: [{key: slow, effect: NoSchedule}]
      bindsToNode: true
      bindingConditions: [Attached]
      bindingFailureConditions: [Failed]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {name: held, namespace: shop, finalizers: [resource.kubernetes.io/delete-protection]}
  spec:
    devices:
      requests:
      - name: gpu
        exactly:
          deviceClassName: gpu
          allocationMode: ExactCount
          selectors: &second [{cel: {expression: "device.attributes['gpu.example.com'].index == 1"}}]
          tolerations: &slow [{key: slow, operator: Exists}]
          capacity: {requests: {memory: 15Gi}}
      constraints: [{requests: [gpu], matchAttribute: gpu.example.com/root}]
      config: [{requests: [gpu], opaque: *opaque}]
  status:
    allocation:
      allocationTimestamp: "2026-01-01T11:00:00Z"
      devices:
        results:
        - request: gpu
          driver: gpu.example.com
          pool: a
          device: shared
          tolerations: *slow
          bindingConditions: [Attached]
          bindingFailureConditions: [Failed]
          shareID: 00000000-0000-4000-8000-000000000001
          consumedCapacity: {memory: 20Gi, lanes: "1"}
        config: [{source: FromClaim, requests: [gpu], opaque: *opaque}]
    reservedFor: [{resource: pods, name: elsewhere, uid: "1"}]
    devices: [{driver: gpu.example.com, pool: a, device: shared, conditions: [{type: Attached, status: "True"}]}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {name: wanted, namespace: shop}
  spec:
    devices:
      requests:
      - name: gpu
        firstAvailable:
        - {name: all, deviceClassName: gpu, allocationMode: All}
        - {name: part, deviceClassName: gpu, selectors: *second, tolerations: *slow, capacity: {requests: {memory: 20Gi}}}
      constraints: [{distinctAttribute: gpu.example.com/index}]
- apiVersion: v1
  kind: Pod
  metadata: {name: with-devices, namespace: shop}
  spec:
    containers: [{name: main}]
    resourceClaims: [{name: gpu, resourceClaimName: wanted}]
  status: {extendedResourceClaimStatus: {resourceClaimName: none}}

# Peak load.
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  metadata: {name: web, namespace: shop}
  spec: {scaleTargetRef: {kind: Deployment, name: web}, maxReplicas: 5}

# Kubernetes 1.35 to 1.37.
- apiVersion: v1
  kind: Node
  metadata: {name: c, labels: {kubernetes.io/hostname: c}}
  status:
    allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
    declaredFeatures:
    - RestartAllContainersOnContainerExits
    - UserNamespacesHostNetworkSupport
    - VolumeBindMountOptions
    images: [{names: ["model:1"], sizeBytes: 2000000000}]
- apiVersion: v1
  kind: Pod
  metadata: {name: needs-features, namespace: shop}
  spec:
    hostNetwork: true
    hostUsers: false
    containers:
    - name: main
      image: app
      restartPolicyRules: [{action: RestartAllContainers}]
      volumeMounts: [{name: model, mountPath: /model, bindMountOptions: [noexec]}]
    volumes: [{name: model, image: {reference: "model:1"}}]
- apiVersion: storage.k8s.io/v1
  kind: CSIDriver
  metadata: {name: disks.example.com}
  spec: {preventPodSchedulingIfMissing: true}
- apiVersion: lodestone.scheduling/v1
  kind: Snapshot
  metadata: {name: cluster}
  kubernetesVersion: "1.36.2"
