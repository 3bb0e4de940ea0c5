# The keys that are new in 0.3.0.
apiVersion: lodestone.scheduling/v1
kind: LodestoneConfiguration
kubernetesVersion: "1.37"
featureGates: {DRADeviceTaintRules: false}
