"""Ingress, step, commit, effects. A step is always committed before any of its effects is performed."""
