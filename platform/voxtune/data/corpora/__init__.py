"""Importers of public corpora, one a file."""
