apiVersion: batch/v1
kind: CronJob
metadata:
  name: voxtune-nightly
spec:
  schedule: "17 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 14400
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 7
  jobTemplate:
    spec:
      activeDeadlineSeconds: 72000 # a night that hangs must be gone before the next
      backoffLimit: 0 # a verdict would only come out the same again
      podFailurePolicy:
        rules:
          - action: Ignore # an evicted night has none, and starts afresh
            onPodConditions:
              - type: DisruptionTarget
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 90 # to close its runs in MLflow
          automountServiceAccountToken: false
          enableServiceLinks: false # a Service named mlflow would set MLFLOW_PORT and more
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 1000
            fsGroup: 1000
            fsGroupChangePolicy: OnRootMismatch
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: nightly
              image: voxtune
              imagePullPolicy: Always # the night is to test the newest build
              command: [voxtune, nightly, /suite, --root, /data/nights, --keep-folders, "14", --workers, "4"]
              env:
                - name: HOME # the caches go below it
                  value: /data
              envFrom:
                - secretRef:
                    name: voxtune-nightly
              resources:
                requests: {cpu: "4", memory: 16Gi}
                limits: {memory: 16Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - {name: suite, mountPath: /suite, readOnly: true}
                - {name: data, mountPath: /data}
                - {name: tmp, mountPath: /tmp}
                - {name: shm, mountPath: /dev/shm} # Ray's object store
          volumes:
            - name: suite
              configMap:
                name: voxtune-nightly-suite
            - name: data
              persistentVolumeClaim:
                claimName: voxtune-nightly
            - name: tmp
              emptyDir: {}
            - name: shm
              emptyDir: {medium: Memory}
