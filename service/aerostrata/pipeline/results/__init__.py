"""What stages return."""
