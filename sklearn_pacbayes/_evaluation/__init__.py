"""Guarantees on a fixed model, from units that it was not fitted on."""
