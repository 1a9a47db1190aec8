"""Sending a study to a cluster, and getting its results back."""
