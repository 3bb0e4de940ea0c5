waits:
  a: scores 392
  b: TaintToleration
  c: scores 397
  passes the filter: a c
with-devices:
  a: scores 392
  b: TaintToleration DynamicResources
  c: DynamicResources
  passes the filter: a c
needs-features:
  a: NodeDeclaredFeatures
  b: TaintToleration NodeDeclaredFeatures
  c: scores 427
  passes the filter: c
DaemonSet agent:
  not judged:
  - a
  - c
StatefulSet db:
  not judged:
  - c
Job train:
  blocked:
  - c
