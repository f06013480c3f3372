"""Certificates of models inside pipelines and searches."""
