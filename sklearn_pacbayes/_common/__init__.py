"""What every estimator shares: checks of parameters, labels and rows, tasks, and storage."""
