# The coordinator's disk: the corpus, the run directory and the model. Workers need none.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: psrsm-data
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
