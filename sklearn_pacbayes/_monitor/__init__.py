"""Watching a deployed model for evidence against its guarantee."""
