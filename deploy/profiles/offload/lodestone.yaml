# Generated from charts/lodestone by hack/manifests. Do not edit.
apiVersion: lodestone.scheduling/v1
kind: LodestoneConfiguration
schedulerNames: ["lodestone"]
filters: [PodTopologySpread, InterPodAffinity]
