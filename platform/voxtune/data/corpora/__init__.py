"""Importers of public corpora, one a file, and of any folder."""
