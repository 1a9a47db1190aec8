"""voxtune's methods, one to a file.

Planning a study and predicting import these files, so scikit-learn and torch are imported where a fit uses them.
"""
