# Copy this to .github/workflows/ of a uv project that has voxtune and your suite. See docs/nightly.md.
name: Nightly benchmark

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: voxtune-nightly
  cancel-in-progress: false

jobs:
  night:
    # The runner reads the recordings, and its log may name files and speakers. For patients' data, use a runner of
    # your own and a private repository.
    runs-on: ubuntu-latest
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install
        run: |
          pipx install uv
          uv sync
      - name: Run the night
        env:
          MLFLOW_TRACKING_URI: ${{ secrets.MLFLOW_TRACKING_URI }}
          MLFLOW_TRACKING_USERNAME: ${{ secrets.MLFLOW_TRACKING_USERNAME }}
          MLFLOW_TRACKING_PASSWORD: ${{ secrets.MLFLOW_TRACKING_PASSWORD }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
        # The runner's disk is temporary: with no server, every night would be the first, and pass.
        run: |
          : "${MLFLOW_TRACKING_URI:?Set this secret to your MLflow server}"
          exec .venv/bin/voxtune nightly suite --root "$RUNNER_TEMP/nights"
      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: nightly-report
          path: ${{ runner.temp }}/nights/*/published/
          retention-days: 14
