# Create the Secret first (docs/nightly.md), then: kubectl apply -k infra/nightly/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - cronjob.yaml
  - volume.yaml
images:
  - name: voxtune
    newName: registry.example.org/lab/voxtune # the target `voxtune` of infra/Dockerfile
    newTag: main
configMapGenerator:
  - name: voxtune-nightly-suite
    files: # the studies, and any method files that they name
      - clinic.yaml
