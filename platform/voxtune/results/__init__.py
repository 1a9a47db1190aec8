"""From saved predictions to metrics, intervals and comparisons."""
