"""Prediction sets and intervals, whose coverage holds for the model that was fitted."""
