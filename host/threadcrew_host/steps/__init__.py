"""Running a step on this host, from its claim until the deployment has its outcome."""
