# The keys that are new in 0.2.0, each away from its default.
apiVersion: lodestone.scheduling/v1
kind: LodestoneConfiguration
profiles:
- schedulerName: packer
  scores: {NodeResourcesFit: 5}
  scoringStrategy: {type: MostAllocated}
  balancedResources: [cpu]
  hardPodAffinityWeight: 9
  defaultConstraints: []
