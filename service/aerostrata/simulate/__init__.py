"""Known atmospheres, written as real instrument files."""
