"""Known species, and what a satellite would measure of them by the reference physics."""
