"""The read-only web server: status page, metrics, health checks and downloads."""
