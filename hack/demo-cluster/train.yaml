# Three workers that are of use only together, and must share a rack.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  namespace: shop
spec:
  parallelism: 3
  template:
    metadata:
      annotations:
        lodestone.scheduling/rules: "gang: {name: train, minPods: 3, topologyKey: rack}"
    spec:
      schedulerName: batch
      restartPolicy: Never
      containers:
        - name: worker
          image: worker:1
          resources:
            limits: {cpu: "3", memory: 4Gi}
