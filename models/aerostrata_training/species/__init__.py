"""Builds the optical tables and the radiative-transfer emulator of the species retrieval."""
