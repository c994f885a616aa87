"""What workers do. Jobs only compute: the parent writes the ledger and publishes."""
