# Trinh 2021, tables 6.1 to 6.3, which differ in their corpus: the VAE, its baselines and the GAN.
# Segments are split at random, as published, so speakers overlap. Give your corpus with --manifest; see docs/published.md.
name: tables-6.1-6.3-by-segment
datasets:
  corpus:
    manifest: ../../data/manifest.csv
    labelled: {task: a_n}  # the corpus's name for a sustained /a/; all other rows are the pool
protocol:
  split: segment
  folds: 5
  repeats: 1
  budgets: [200, 400, 600, 800, 1000]
  budget_unit: segments
search:
  trials: 1
methods:
  - {method: cnn, preset: published}
  - {method: vgg16, preset: published}
  - {method: vae-baseline, preset: published}
  - {method: sgan, preset: published}
  - {method: vae, preset: published}
