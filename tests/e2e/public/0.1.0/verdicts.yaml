resources:
  a1: NodeResourcesFit
  a2: scores 588
  b1: scores 1122
  b2: NodeUnschedulable TaintToleration Cattle
  passes the filter: a2 b1
ports:
  a1: NodePorts
  a2: scores 44
  b1: scores 538
  b2: NodeUnschedulable TaintToleration Cattle
  passes the filter: a1 a2 b1
other-scheduler:
  a1: scores 676
  a2: NodeAffinity
  b1: scores 538
  b2: NodeUnschedulable TaintToleration NodeAffinity Cattle
  passes the filter: a1 a2 b1 b2
tolerations:
  a1: scores 580
  a2: scores 44
  b1: scores 538
  b2: scores 502
  passes the filter: a1 a2 b1 b2
node-affinity:
  a1: NodeAffinity
  a2: scores 344
  b1: scores 538
  b2: NodeUnschedulable TaintToleration NodeAffinity Cattle
  passes the filter: a2 b1
pod-affinity:
  a1: scores 580
  a2: scores 644
  b1: InterPodAffinity
  b2: NodeUnschedulable TaintToleration InterPodAffinity Cattle
  passes the filter: a1 a2
spread:
  a1: PodTopologySpread
  a2: scores 44
  b1: scores 538
  b2: NodeUnschedulable TaintToleration Cattle
  passes the filter: a2 b1
default-spread:
  a1: PodTopologySpread
  a2: PodTopologySpread
  b1: scores 938
  b2: NodeUnschedulable TaintToleration Cattle
  passes the filter: b1
volumes:
  a1: VolumeBinding
  a2: scores 44
  b1: VolumeBinding
  b2: NodeUnschedulable TaintToleration VolumeBinding Cattle
  passes the filter: a1 a2 b1
required-rules:
  a1: MaxPerDomain NodeVersion
  a2: scores 44
  b1: MaxPerDomain NodeVersion IndependentAffinity
  b2: NodeUnschedulable TaintToleration Cattle NodeVersion IndependentAffinity RelaxingSpread
relaxed-rules:
  a1: scores 980, short by 3000010
  a2: scores 744, short by 1000000
  b1: scores 938, short by 2000010
  b2: NodeUnschedulable TaintToleration Cattle
invalid-rules:
  a1: ValidRules
  a2: ValidRules
  b1: ValidRules
  b2: ValidRules
cattle-required:
  a1: Cattle
  a2: scores 44
  b1: Cattle
  b2: NodeUnschedulable TaintToleration Cattle
cattle-soft:
  a1: scores 580
  a2: scores 44, short by 6000000
  b1: scores 538, short by 1000000
  b2: NodeUnschedulable TaintToleration Cattle
cattle-global:
  a1: scores 580
  a2: Cattle
  b1: scores 538
  b2: NodeUnschedulable TaintToleration Cattle
