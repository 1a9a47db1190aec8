"""From saved predictions to metrics, intervals, curves and the report."""
