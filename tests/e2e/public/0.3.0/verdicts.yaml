waits:
  a: scores 392
  b: TaintToleration
  passes the filter: a
with-devices:
  a: scores 392
  b: TaintToleration DynamicResources
  passes the filter: a
DaemonSet agent:
  not judged:
  - a
StatefulSet db:
  not judged:
  - a
Job train:
  blocked:
  - a
