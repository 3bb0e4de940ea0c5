apiVersion: v2
name: lodestone
description: A Kubernetes scheduler whose inter-pod rules run on an incremental index
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.32.0-0"
keywords: [scheduler, extender, affinity, topology-spread]
