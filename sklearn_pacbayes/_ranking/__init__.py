"""`rank_models`: which differences between several models are real."""
