"""From a report to delivered software, as far as that happens in the deployment."""
