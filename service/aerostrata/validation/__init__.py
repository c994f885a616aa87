"""Experiments that measure the retrievals, one module for each name that `validate` takes."""
