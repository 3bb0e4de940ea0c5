# The cluster of the guide to GPU jobs: two racks of two nodes, with eight GPUs on each.
---
apiVersion: v1
kind: Node
metadata:
  name: r1-1
  labels: {kubernetes.io/hostname: r1-1, kubernetes.io/os: linux, rack: r1}
status:
  allocatable: {cpu: "64", memory: 512Gi, pods: "110", nvidia.com/gpu: "8"}
---
apiVersion: v1
kind: Node
metadata:
  name: r1-2
  labels: {kubernetes.io/hostname: r1-2, kubernetes.io/os: linux, rack: r1}
status:
  allocatable: {cpu: "64", memory: 512Gi, pods: "110", nvidia.com/gpu: "8"}
---
apiVersion: v1
kind: Node
metadata:
  name: r2-1
  labels: {kubernetes.io/hostname: r2-1, kubernetes.io/os: linux, rack: r2}
status:
  allocatable: {cpu: "64", memory: 512Gi, pods: "110", nvidia.com/gpu: "8"}
---
apiVersion: v1
kind: Node
metadata:
  name: r2-2
  labels: {kubernetes.io/hostname: r2-2, kubernetes.io/os: linux, rack: r2}
status:
  allocatable: {cpu: "64", memory: 512Gi, pods: "110", nvidia.com/gpu: "8"}
---
apiVersion: v1
kind: Pod
metadata: {name: notebook, namespace: default}
spec:
  nodeName: r1-2
  containers: [{name: notebook, image: "notebook:1", resources: {limits: {nvidia.com/gpu: "1"}, requests: {nvidia.com/gpu: "1"}}}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: default}
