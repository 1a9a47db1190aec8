"""The method to use when you do not know."""
