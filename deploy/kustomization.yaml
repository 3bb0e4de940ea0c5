# Lodestone in offload mode, in the namespace lodestone-system. See docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - lodestone.yaml
images:
  # No image is published: name the one that you built and pushed.
  - name: lodestone
    newName: registry.example.com/lodestone
  # Match your cluster's version. For 1.32, also drop the scheduler's
  # --feature-gates argument.
  - name: registry.k8s.io/kube-scheduler
    newTag: v1.34.3
