# Replace it with your study. Its data must be on S3, since the head has no other files.
name: clinic
datasets:
  clinic: {manifest: "s3://BUCKET/clinic/manifest.csv"}
methods: [acoustic-svm, sgan]
