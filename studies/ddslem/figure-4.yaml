# Li et al. 2020, figure 4: accuracy against the number of selected features, with an SVM on original ones.
# Import the data into studies/data first; see docs/published.md.
name: ddslem-figure-4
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
  - {method: ddslem, name: ddslem-1, preset: published, params: {selected: 1}}
  - {method: ddslem, name: ddslem-2, preset: published, params: {selected: 2}}
  - {method: ddslem, name: ddslem-4, preset: published, params: {selected: 4}}
  - {method: ddslem, name: ddslem-8, preset: published, params: {selected: 8}}
  - {method: ddslem, name: ddslem-12, preset: published, params: {selected: 12}}
  - {method: ddslem, name: ddslem-16, preset: published, params: {selected: 16}}
  - {method: ddslem, name: ddslem-20, preset: published, params: {selected: 20}}
  - {method: ddslem, name: ddslem-25, preset: published, params: {selected: 25}}
  - {method: ddslem, name: ddslem-30, preset: published, params: {selected: 30}}
  - {method: ddslem, name: svm-1, preset: control-3, params: {columns: original, selected: 1}}
  - {method: ddslem, name: svm-2, preset: control-3, params: {columns: original, selected: 2}}
  - {method: ddslem, name: svm-4, preset: control-3, params: {columns: original, selected: 4}}
  - {method: ddslem, name: svm-8, preset: control-3, params: {columns: original, selected: 8}}
  - {method: ddslem, name: svm-12, preset: control-3, params: {columns: original, selected: 12}}
  - {method: ddslem, name: svm-16, preset: control-3, params: {columns: original, selected: 16}}
  - {method: ddslem, name: svm-20, preset: control-3, params: {columns: original, selected: 20}}
  - {method: ddslem, name: svm-25, preset: control-3, params: {columns: original, selected: 25}}
  - {method: ddslem, name: svm-30, preset: control-3, params: {columns: original, selected: 30}}
