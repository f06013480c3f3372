"""Tag sequences."""
