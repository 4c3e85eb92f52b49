"""Temporal, between the daemon and its workers. Only this package imports its SDK."""
