"""The optical databases and networks of the column retrieval."""
