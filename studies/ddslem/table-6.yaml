# Li et al. 2020, table 6: the whole method against its four control groups.
# Import the data into studies/data first; see docs/published.md.
name: ddslem-table-6
datasets:
  lsvt: {table: ../data/lsvt/table.csv, positive: unacceptable}
  sakar: {table: ../data/sakar/table.csv, positive: parkinson}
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
  - {method: ddslem, name: control-2, preset: control-2}
  - {method: ddslem, name: control-3, preset: control-3}
  - {method: ddslem, name: control-4, preset: control-4}
