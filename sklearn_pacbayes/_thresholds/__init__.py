"""Thresholds on a score that meet a stated target: for screening, and for abstaining."""
