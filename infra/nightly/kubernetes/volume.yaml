# The nights' folders, and the caches of features and encoders. It names patients, so guard it like the recordings.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: voxtune-nightly
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 50Gi
