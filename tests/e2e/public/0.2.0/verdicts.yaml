matched:
  a: scores 400
  b: scores 400
  c: NodeVolumeLimits
  passes the filter: a b c
provisioned:
  a: VolumeBinding
  b: scores 400
  c: NodeVolumeLimits
  passes the filter: a b c
same-disks:
  a: VolumeRestrictions
  b: scores 400
  c: scores 400
  passes the filter: a b c
with-device:
  a: DynamicResources
  b: scores 400
  c: DynamicResources
  passes the filter: a b c
extended:
  a: scores 398
  b: scores 398
  c: DynamicResources
  passes the filter: a b c
packed:
  a: scores 465
  b: scores 465
  c: scores 465
  passes the filter: a b c
member:
  a: Gang
  b: Gang
  c: Gang
local:
  a: scores 398
  b: scores 398
  c: scores 398
Deployment web:
  fits:
  - c
  - b
  - c
ReplicationController web:
  fits:
  - c
  - b
StatefulSet web:
  fits:
  - b
  - b
DaemonSet web:
  fits nowhere:
  - ''
  - b
  - c
Job report:
  blocked:
  - b
  - b
  - b
  - b
  - ''
CronJob report:
  blocked:
  - b
  - b
  - b
  - b
  - ''
  - ''
