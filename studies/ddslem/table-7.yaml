# Li et al. 2020, table 7. An SVM on 8 features from the lasso stands in for the one on LOGO's features.
# Import the data into studies/data first; see docs/published.md.
name: ddslem-table-7
datasets:
  lsvt: {table: ../data/lsvt/table.csv, positive: unacceptable}
protocol:
  folds: loso
  repeats: 3
  budgets: [all]
search:
  trials: 1
final_models: false
methods:
  - {method: ddslem, preset: published}
  - {method: ddslem, name: control-1, preset: control-1}
  - {method: ddslem, name: selected-svm, preset: control-3, params: {columns: original, selected: 8}}
  - rbf-svm
