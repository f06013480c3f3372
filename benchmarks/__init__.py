"""Measurements of the library; run each as ``python -m benchmarks.<name>``."""
