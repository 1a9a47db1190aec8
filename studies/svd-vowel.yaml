# The default methods on the vowel /a/ of the Saarbrücken Voice Database.
# Put the recordings and their manifest (docs/data.md) in studies/data/svd/, or change `manifest`.
name: svd-vowel
datasets:
  svd:
    manifest: data/svd/manifest.csv
    positive: pathological
    labelled: {task: a_n}
protocol:
  folds: 5
  repeats: 1
  budgets: [10, 20, 40, 80, 160, all]
search:
  trials: 12
methods:
  - acoustic-svm
  - demographics
