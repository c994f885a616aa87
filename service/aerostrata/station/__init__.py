"""The running station: ledger, watcher, scheduler, worker, HTTP and metrics."""
