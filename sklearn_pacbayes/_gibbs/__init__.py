"""`GibbsClassifier`: its settings, prior, separators, sampler and display."""
