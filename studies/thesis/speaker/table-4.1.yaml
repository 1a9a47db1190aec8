# Trinh 2021, table 4.1: a CNN against a forest and an SVM, on /a/.
# Test speakers are unseen. Give your corpus with --manifest; see docs/published.md.
name: table-4.1-by-speaker
datasets:
  corpus:
    manifest: ../../data/manifest.csv
    labelled: {task: a_n}  # the corpus's name for a sustained /a/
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
