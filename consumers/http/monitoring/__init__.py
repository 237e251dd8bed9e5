"""What Prometheus and the page are shown."""
