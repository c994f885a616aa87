"""The retrievals: functions from arrays to arrays, with no I/O."""
