"""Studies: all that defines a job, whether it came from flags, YAML, Python or the Prefect UI."""
