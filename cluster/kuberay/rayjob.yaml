# A cluster that lives for one study, with workers from zero. It needs the KubeRay operator, 1.6 or later.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: voxtune
spec:
  entrypoint: voxtune run /study/study.yaml --address auto --out s3://BUCKET/runs/clinic
  backoffLimit: 2 # each try gets a new cluster, which resumes from --out
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions: {mode: token}
    enableInTreeAutoscaling: true
    autoscalerOptions: {version: v2, idleTimeoutSeconds: 300}
    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams:
        num-cpus: "2" # of 4: the driver decodes the audio and writes to MLflow
        disable-usage-stats: "true"
      template:
        spec:
          containers:
            - name: ray-head
              image: voxtune
              env: &quiet
                - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
                - {name: RAY_USAGE_STATS_REPORT_URL, value: "http://127.0.0.1:9/"} # one ping is sent even when off
              # AWS_* and MLFLOW_TRACKING_*. Only the head has them.
              envFrom:
                - secretRef: {name: voxtune-credentials, optional: true}
              resources:
                requests: {cpu: "4", memory: 16Gi}
                limits: {cpu: "4", memory: 16Gi}
              securityContext: &unprivileged
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: study, mountPath: /study, readOnly: true}
          volumes:
            - name: study
              configMap: {name: voxtune-study}
    # The autoscaler chooses a group by these limits, before any worker exists.
    workerGroupSpecs:
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            automountServiceAccountToken: false
            containers:
              - name: ray-worker
                image: voxtune
                env: *quiet
                resources:
                  requests: {cpu: "8", memory: 24Gi}
                  limits: {cpu: "8", memory: 24Gi}
                securityContext: *unprivileged
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            automountServiceAccountToken: false
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: ray-worker
                image: voxtune
                env: *quiet
                resources:
                  requests: {cpu: "4", memory: 14Gi, nvidia.com/gpu: "1"}
                  limits: {cpu: "4", memory: 14Gi, nvidia.com/gpu: "1"}
                securityContext: *unprivileged
