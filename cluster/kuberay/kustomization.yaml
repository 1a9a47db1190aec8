# kubectl apply -k cluster/kuberay
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [rayjob.yaml]

# Built by infra/Dockerfile. Push it to a registry that the cluster can reach, and name it here.
images:
  - {name: voxtune, newName: registry.example.org/voxtune, newTag: 0.1.0}

# The study, and the Python files that it names. They lie side by side on the head.
configMapGenerator:
  - name: voxtune-study
    files: [study.yaml]
    options: {disableNameSuffixHash: true} # kustomize would not follow the new name into a RayJob
