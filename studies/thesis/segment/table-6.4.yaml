# Trinh 2021, table 6.4: the VAE with and without the pool.
# Segments are split at random, as published, so speakers overlap. Give your corpus with --manifest; see docs/published.md.
name: table-6.4-by-segment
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
  - {method: vae, preset: published}
  - {method: vae, name: vae-no-pool, preset: published, params: {unlabelled: false}}
