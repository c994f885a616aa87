"""Builds the shipped models and tables. Needs the `train` extra."""
