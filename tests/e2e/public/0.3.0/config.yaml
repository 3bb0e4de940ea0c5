# No key is new in 0.3.0.
apiVersion: lodestone.scheduling/v1
kind: LodestoneConfiguration
