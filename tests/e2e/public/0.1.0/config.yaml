# Every key of 0.1.0, each away from its default.
apiVersion: lodestone.scheduling/v1
kind: LodestoneConfiguration
schedulerNames: [lodestone]
filters: [NodeUnschedulable, NodeName, TaintToleration, NodeAffinity, NodeResourcesFit, PodTopologySpread, InterPodAffinity]
scores:
  TaintToleration: 5
  NodeAffinity: 3
  PodTopologySpread: 4
  InterPodAffinity: 6
  NodeResourcesFit: 2
  NodeResourcesBalancedAllocation: 7
  ImageLocality: 8
scoringStrategy:
  type: MostAllocated
  resources: [{name: cpu, weight: 3}, {name: memory, weight: 1}]
balancedResources: [cpu, memory, ephemeral-storage]
hardPodAffinityWeight: 20
defaultConstraints:
- maxSkew: 1
  topologyKey: topology.kubernetes.io/zone
  whenUnsatisfiable: DoNotSchedule
  minDomains: 2
  nodeAffinityPolicy: Ignore
  nodeTaintsPolicy: Honor
- {maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}
reservationTimeout: 5m
maxStaleness: 90s
