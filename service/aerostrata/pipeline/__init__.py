"""The stages of an hour: pure functions of observations, history, settings and models."""
