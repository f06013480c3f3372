"""Guarantees for any estimator, from rows that it was not fitted on."""
