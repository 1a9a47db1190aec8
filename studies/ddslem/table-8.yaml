# Li et al. 2020, table 8. The pool adds data only below `all`, so transfer learning shows at the budget of 10.
# Import the data into studies/data first; see docs/published.md.
name: ddslem-table-8
datasets:
  sakar: {table: ../data/sakar/table.csv, positive: parkinson}
protocol:
  folds: loso
  repeats: 3
  budgets: [10, all]
search:
  trials: 1
final_models: false
methods:
  - {method: ddslem, preset: published}
  - knn
  - rbf-svm
  - {method: dbn, preset: published}
  - {method: cnn-1d, preset: published}
  - {method: dbn-svm, preset: published}
  - {method: dbn-svm, name: dbn-svm-transfer, preset: published-transfer}
  - {method: autoencoder-svm, preset: published}
  - {method: autoencoder-svm, name: autoencoder-svm-transfer, preset: published-transfer}
