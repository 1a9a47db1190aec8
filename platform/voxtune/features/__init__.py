"""Representations of a recording, one to a file, and their extraction."""
