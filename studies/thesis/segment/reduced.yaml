# Every model of Trinh 2021, FixMatch and Mean Teacher, small enough for 2 cores.
# Segments are split at random, as published, so speakers overlap. Give your corpus with --manifest; see docs/published.md.
name: reduced-by-segment
datasets:
  corpus:
    manifest: ../../data/manifest.csv
    labelled: {task: a_n}  # the corpus's name for a sustained /a/; all other rows are the pool
protocol:
  split: segment
  folds: 5
  repeats: 1
  budgets: [200, 1000]
  budget_unit: segments
search:
  trials: 1
methods:
  - method: rf
    preset: published
    features: &mel {rate_hz: 16000, window: 512, hop: 70, scale: mel, bands: 32}  # 32 x 32
  - {method: svm, features: *mel, params: {gamma: 0.12}}  # the published 0.01, for a twelfth of the pixels
  - {method: cnn, features: *mel}
  - {method: vgg16, features: *mel}
  - {method: sgan-baseline, features: *mel, params: &long {min_steps: 1000}}
  - {method: sgan, features: *mel, params: {<<: *long, generator_loss: minimax}}
  - {method: sgan, name: sgan-no-pool, features: *mel, params: {<<: *long, generator_loss: minimax, unlabelled: false}}
  - {method: sgan, name: sgan-matching, features: *mel, params: {<<: *long, generator_loss: feature-matching}}
  - {method: vae-baseline, features: *mel, params: *long}
  - {method: vae, features: *mel, params: *long}
  - {method: vae, name: vae-no-pool, features: *mel, params: {<<: *long, unlabelled: false}}
  - {method: fixmatch, features: *mel, params: *long}
  - {method: mean-teacher, features: *mel, params: *long}
