# Trinh and O'Brien 2020, tables I (`accuracy`) and II (`auc`): the GAN without real unlabelled data.
# Test speakers are unseen. Give your corpus with --manifest; see docs/published.md.
name: conference-by-speaker
datasets:
  corpus:
    manifest: ../../data/manifest.csv
    labelled: {task: a_n}  # the corpus's name for a sustained /a/
    unlabelled: none
protocol:
  split: speaker
  folds: 5
  repeats: 1
  budgets: [800, 1000, 1600, 2400, 3200]
  budget_unit: segments
search:
  trials: 1
methods:
  - {method: sgan-baseline, preset: conference}
  - {method: sgan, preset: conference}
