# Generated from charts/lodestone by hack/manifests. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: lodestone-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: lodestone.lodestone-system
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
value: 1000000000
description: Keeps Lodestone running ahead of the pods that it places.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lodestone
  namespace: lodestone-system
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: lodestone
      app.kubernetes.io/instance: lodestone
      app.kubernetes.io/component: scheduler
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: lodestone
  namespace: lodestone-system
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
automountServiceAccountToken: false
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: lodestone
  namespace: lodestone-system
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
data:
  lodestone.yaml: |
    apiVersion: lodestone.scheduling/v1
    kind: LodestoneConfiguration
    schedulerNames: ["lodestone"]
    filters: [PodTopologySpread, InterPodAffinity]
  scheduler.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    clientConnection:
      qps: 5000
      burst: 5000
    leaderElection:
      leaderElect: true
      resourceNamespace: "lodestone-system"
      resourceName: lodestone
      leaseDuration: 15s
      renewDeadline: 10s
      retryPeriod: 2s
    percentageOfNodesToScore: 0
    profiles:
      - schedulerName: "lodestone"
        plugins:
          multiPoint:
            disabled:
              - name: PodTopologySpread
              - name: InterPodAffinity
    extenders:
      - urlPrefix: http://127.0.0.1:8888
        filterVerb: filter
        preemptVerb: preempt
        bindVerb: bind
        nodeCacheCapable: true
        httpTimeout: 30s
        # If true, pods would be placed against their rules while Lodestone is down.
        ignorable: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lodestone.lodestone-system:extender
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
rules:
- apiGroups:
  - ''
  resources:
  - namespaces
  - nodes
  - persistentvolumeclaims
  - persistentvolumes
  - replicationcontrollers
  - services
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - replicasets
  - statefulsets
  verbs:
  - list
  - watch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - storageclasses
  verbs:
  - list
  - watch
- apiGroups:
  - storage.k8s.io
  resources:
  - csidrivers
  - csinodes
  - csistoragecapacities
  - volumeattachments
  verbs:
  - list
  - watch
- apiGroups:
  - resource.k8s.io
  resources:
  - deviceclasses
  - devicetaintrules
  - resourceclaims
  - resourceclaimtemplates
  - resourceslices
  verbs:
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - limitranges
  - resourcequotas
  - serviceaccounts
  verbs:
  - list
  - watch
- apiGroups:
  - node.k8s.io
  - scheduling.k8s.io
  resources:
  - priorityclasses
  - runtimeclasses
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - daemonsets
  - deployments
  verbs:
  - list
  - watch
- apiGroups:
  - batch
  resources:
  - cronjobs
  - jobs
  verbs:
  - list
  - watch
- apiGroups:
  - autoscaling
  resources:
  - horizontalpodautoscalers
  verbs:
  - list
  - watch
- apiGroups:
  - scheduling.volcano.sh
  - scheduling.x-k8s.io
  resources:
  - podgroups
  verbs:
  - list
  - watch
- apiGroups:
  - karpenter.sh
  resources:
  - nodeclaims
  - nodepools
  verbs:
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - configmaps
  resourceNames:
  - cluster-autoscaler-status
  verbs:
  - list
  - watch
- apiGroups:
  - eks.amazonaws.com
  - karpenter.azure.com
  - karpenter.k8s.aws
  resources:
  - aksnodeclasses
  - ec2nodeclasses
  - nodeclasses
  verbs:
  - list
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - list
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - workloads
  verbs:
  - list
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - pods/binding
  verbs:
  - create
- apiGroups:
  - ''
  resources:
  - pods/status
  verbs:
  - patch
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - delete
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lodestone.lodestone-system:scheduler
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
  annotations:
    lodestone.scheduling/scheduler-name: lodestone
rules:
- apiGroups:
  - ''
  resources:
  - namespaces
  - nodes
  - replicationcontrollers
  - services
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - replicasets
  - statefulsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
  - delete
- apiGroups:
  - ''
  resources:
  - pods/status
  verbs:
  - patch
  - update
- apiGroups:
  - ''
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
  - update
- apiGroups:
  - ''
  resources:
  - persistentvolumeclaims
  - persistentvolumes
  verbs:
  - get
  - list
  - watch
  - patch
  - update
- apiGroups:
  - storage.k8s.io
  resources:
  - csidrivers
  - csinodes
  - csistoragecapacities
  - storageclasses
  - volumeattachments
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - resource.k8s.io
  resources:
  - deviceclasses
  - devicetaintrules
  - resourceslices
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaims
  - resourceclaims/status
  verbs:
  - get
  - list
  - watch
  - patch
  - update
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaims/binding
  verbs:
  - patch
  - update
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaims
  verbs:
  - create
  - delete
- apiGroups:
  - ''
  resources:
  - pods/finalizers
  verbs:
  - update
- apiGroups:
  - scheduling.k8s.io
  resources:
  - compositepodgroups
  - podgroups
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - scheduling.k8s.io
  resources:
  - compositepodgroups/status
  - podgroups/status
  verbs:
  - patch
  - update
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - ''
  resources:
  - configmaps
  resourceNames:
  - extension-apiserver-authentication
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lodestone.lodestone-system:extender
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lodestone.lodestone-system:extender
subjects:
- kind: ServiceAccount
  name: lodestone
  namespace: lodestone-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lodestone.lodestone-system:scheduler
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: lodestone.lodestone-system:scheduler
subjects:
- kind: ServiceAccount
  name: lodestone
  namespace: lodestone-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lodestone
  namespace: lodestone-system
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  resourceNames:
  - lodestone
  verbs:
  - get
  - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lodestone
  namespace: lodestone-system
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: lodestone
subjects:
- kind: ServiceAccount
  name: lodestone
  namespace: lodestone-system
---
apiVersion: v1
kind: Service
metadata:
  name: lodestone
  namespace: lodestone-system
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
spec:
  selector:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
  ports:
  - name: health
    port: 8081
  - name: scheduler
    port: 10259
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lodestone
  namespace: lodestone-system
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: lodestone
      app.kubernetes.io/instance: lodestone
      app.kubernetes.io/component: scheduler
  template:
    metadata:
      labels:
        app.kubernetes.io/component: scheduler
        app.kubernetes.io/instance: lodestone
        app.kubernetes.io/name: lodestone
        app.kubernetes.io/version: 0.3.0
      annotations:
        checksum/config: 39708492b028288fb3ccad7b8f73f4a9aba99357d4ed876df1791699b26e2ba4
        kubectl.kubernetes.io/default-container: lodestone
    spec:
      serviceAccountName: lodestone
      automountServiceAccountToken: true
      enableServiceLinks: false
      priorityClassName: lodestone.lodestone-system
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      initContainers:
      - name: lodestone
        image: lodestone:0.3.0
        imagePullPolicy: IfNotPresent
        args:
        - serve
        - --config=/etc/lodestone/config/lodestone.yaml
        - --placement=choose
        - --steer
        - --preempt
        - --http=127.0.0.1:8888
        - --health=0.0.0.0:8081
        ports:
        - name: health
          containerPort: 8081
        startupProbe:
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 2
          timeoutSeconds: 2
          failureThreshold: 300
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
          periodSeconds: 5
          timeoutSeconds: 5
        livenessProbe:
          httpGet:
            path: /livez
            port: health
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 250m
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: config
          mountPath: /etc/lodestone/config
          readOnly: true
        restartPolicy: Always
      containers:
      - name: kube-scheduler
        image: registry.k8s.io/kube-scheduler:v1.34.3
        imagePullPolicy: IfNotPresent
        command:
        - kube-scheduler
        args:
        - --config=/etc/lodestone/config/scheduler.yaml
        - --bind-address=0.0.0.0
        - --secure-port=10259
        - --feature-gates=SchedulerPopFromBackoffQ=false
        ports:
        - name: scheduler
          containerPort: 10259
        readinessProbe:
          httpGet:
            path: /readyz
            port: scheduler
            scheme: HTTPS
          periodSeconds: 5
          timeoutSeconds: 5
        livenessProbe:
          httpGet:
            path: /readyz
            port: 8081
          periodSeconds: 5
          timeoutSeconds: 5
          failureThreshold: 4
        resources:
          requests:
            cpu: 250m
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: config
          mountPath: /etc/lodestone/config
          readOnly: true
      volumes:
      - name: config
        configMap:
          name: lodestone
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: lodestone
                  app.kubernetes.io/instance: lodestone
                  app.kubernetes.io/component: scheduler
          - weight: 100
            podAffinityTerm:
              topologyKey: topology.kubernetes.io/zone
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: lodestone
                  app.kubernetes.io/instance: lodestone
                  app.kubernetes.io/component: scheduler
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: lodestone.lodestone-system
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
    - apiGroups:
      - ''
      apiVersions:
      - v1
      resources:
      - pods
      operations:
      - CREATE
    - apiGroups:
      - ''
      apiVersions:
      - v1
      resources:
      - podtemplates
      - replicationcontrollers
      operations:
      - CREATE
      - UPDATE
    - apiGroups:
      - apps
      apiVersions:
      - v1
      resources:
      - daemonsets
      - deployments
      - replicasets
      - statefulsets
      operations:
      - CREATE
      - UPDATE
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - cronjobs
      - jobs
      operations:
      - CREATE
      - UPDATE
  variables:
  - name: oldPod
    expression: 'request.kind.kind == ''Pod'' ? dyn(oldObject) : request.kind.kind == ''PodTemplate''
      ? dyn(oldObject).template : request.kind.kind == ''CronJob'' ? dyn(oldObject).spec.jobTemplate.spec.template
      : dyn(oldObject).spec.template'
  - name: pod
    expression: 'request.kind.kind == ''Pod'' ? dyn(object) : request.kind.kind == ''PodTemplate'' ? dyn(object).template
      : request.kind.kind == ''CronJob'' ? dyn(object).spec.jobTemplate.spec.template : dyn(object).spec.template'
  - name: outerRules
    expression: dyn(object).?metadata.?annotations.orValue({}).filter(key, key == 'lodestone.scheduling/rules'
      || key.startsWith('io.rancher.scheduler.'))
  - name: rules
    expression: variables.pod.?metadata.?annotations.orValue({}).filter(key, key == 'lodestone.scheduling/rules'
      || key.startsWith('io.rancher.scheduler.'))
  - name: scheduler
    expression: variables.pod.spec.?schedulerName.orValue('default-scheduler')
  - name: served
    expression: variables.scheduler in ["lodestone"] || variables.scheduler.matches('^lodestone(-|$)')
      || request.kind.kind != 'Pod' && variables.scheduler == 'default-scheduler' && 'lodestone.scheduling/scheduler'
      in namespaceObject.metadata.?labels.orValue({}) && variables.pod.?metadata.?labels[?'lodestone.scheduling/scheduler'].orValue('')
      != 'default-scheduler'
  - name: placed
    expression: variables.pod.spec.?nodeName.orValue('') != ''
  - name: unchanged
    expression: request.operation == 'UPDATE' && variables.pod == variables.oldPod
  validations:
  - expression: size(variables.rules) == 0 || variables.served || variables.placed || variables.unchanged
    messageExpression: '''the annotation '' + string(variables.rules[0]) + '' is ignored by '' + string(variables.scheduler)
      + '': set schedulerName: lodestone in the pod spec'''
  - expression: variables.outerRules.all(key, key in variables.rules) || has(object.metadata.ownerReferences)
      || variables.unchanged
    messageExpression: '''the annotation '' + string(variables.outerRules.filter(key, !(key in variables.rules))[0])
      + '' is ignored here: move it to the metadata of the pod template'''
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: lodestone.lodestone-system
  labels:
    app.kubernetes.io/name: lodestone
    app.kubernetes.io/instance: lodestone
    app.kubernetes.io/component: scheduler
    app.kubernetes.io/version: 0.3.0
spec:
  policyName: lodestone.lodestone-system
  validationActions:
  - Warn
