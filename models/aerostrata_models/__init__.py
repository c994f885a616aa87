"""Data only: shipped models and optical tables, one folder and one card each."""
