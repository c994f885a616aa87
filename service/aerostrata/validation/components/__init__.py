"""Experiments on the composition."""
