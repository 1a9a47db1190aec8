"""A run from start to end: the only code that knows all the other parts."""
