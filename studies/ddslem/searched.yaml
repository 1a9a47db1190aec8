# The methods that a practitioner would try, and ddslem, each with a nested search.
# Import the data into studies/data first; see docs/published.md.
name: ddslem-searched
datasets:
  lsvt: {table: ../data/lsvt/table.csv, positive: unacceptable}
  sakar: {table: ../data/sakar/table.csv, positive: parkinson}
protocol:
  folds: loso
  repeats: 3
  budgets: [all]
search:
  trials: 12
final_models: false
methods:
  - logistic
  - rbf-svm
  - forest
  - boosting
  - knn
  - session-logistic
  - {method: session-logistic, name: session-logistic-l1, params: {penalty: l1}}
  - ddslem
