# An example. Put your own studies in its place, and list them in kustomization.yaml.
name: clinic
datasets:
  clinic: {manifest: s3://BUCKET/clinic/manifest.csv}
protocol: {budgets: [20, 80, all]}
methods: [auto, acoustic-svm, demographics]
