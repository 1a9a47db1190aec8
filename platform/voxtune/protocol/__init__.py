"""Who is tested and who is labelled: folds, budgets and seeds."""
