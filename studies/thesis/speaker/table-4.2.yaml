# Trinh 2021, table 4.2: the same as table 4.1, on all vowels.
# Test speakers are unseen. Give your corpus with --manifest; see docs/published.md.
name: table-4.2-by-speaker
datasets:
  corpus:
    manifest: ../../data/manifest.csv
    labelled: {}  # every labelled row; if the corpus has other tasks, write {task: [its vowels]}
    unlabelled: none
protocol:
  split: speaker
  folds: 5
  repeats: 1
  budgets: [all]
search:
  trials: 1
methods:
  - {method: rf, preset: published}
  - {method: svm, preset: published}
  - {method: cnn, preset: published}
