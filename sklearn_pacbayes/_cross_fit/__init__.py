"""`CertifiedClassifier`: any estimator, certified by cross-fitting."""
