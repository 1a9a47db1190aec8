"""Searches on Ray Tune. The only code that imports Ray or Optuna."""
