"""The cases of everything.py, and how they are measured."""
