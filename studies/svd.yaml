# The methods for few labels, beside their baselines, on two tasks of the Saarbrücken Voice Database.
# Put the recordings and their manifest (docs/data.md) in studies/data/svd/, or give --manifest.
# The input `egemaps` is an extra: uv sync --extra egemaps
name: svd
datasets:
  phrase: {manifest: data/svd/manifest.csv, positive: pathological, labelled: {task: phrase}, unlabelled: none}
  a_n: {manifest: data/svd/manifest.csv, positive: pathological, labelled: {task: a_n}, unlabelled: none}
methods:
  - auto
  - probe
  - acoustic-svm
  - demographics
  - {method: auto, name: auto-no-prior, params: {prior: 0}}
  - {method: fusion, params: {alpha: 1}}
  - {method: self-training, params: {alpha: 1, share: 0.5, weight: 0.5, rounds: 2}}
  - {method: label-spreading, params: {k: 10, spread: 0.8}}
  - {method: rbf-svm, name: egemaps-svm, input: egemaps, params: {c: 1, gamma_scale: 1, scaling: standard}}
final_models: false
tracking: {trial_runs: false}
