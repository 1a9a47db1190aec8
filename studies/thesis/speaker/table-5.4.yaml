# Trinh 2021, table 5.4: the GAN with and without the pool.
# Test speakers are unseen. Give your corpus with --manifest; see docs/published.md.
name: table-5.4-by-speaker
datasets:
  corpus:
    manifest: ../../data/manifest.csv
    labelled: {task: a_n}  # the corpus's name for a sustained /a/; all other rows are the pool
protocol:
  split: speaker
  folds: 5
  repeats: 1
  budgets: [200, 400, 600, 800, 1000]
  budget_unit: segments
search:
  trials: 1
methods:
  - {method: sgan, preset: published}
  - {method: sgan, name: sgan-no-pool, preset: published, params: {unlabelled: false}}
