"""The model checker: every history of a bounded world, through the same `step` that the daemon runs."""
