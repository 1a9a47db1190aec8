# Trinh 2021, table 4.2: the same as table 4.1, on all vowels.
# Segments are split at random, as published, so speakers overlap. Give your corpus with --manifest; see docs/published.md.
name: table-4.2-by-segment
datasets:
  corpus:
    manifest: ../../data/manifest.csv
    labelled: {}  # every labelled row; if the corpus has other tasks, write {task: [its vowels]}
    unlabelled: none
protocol:
  split: segment
  folds: 5
  repeats: 1
  budgets: [all]
search:
  trials: 1
methods:
  - {method: rf, preset: published}
  - {method: svm, preset: published}
  - {method: cnn, preset: published}
