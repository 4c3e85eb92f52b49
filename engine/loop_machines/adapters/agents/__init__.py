"""Coding agents: one detached process for each turn, and a receipt on disk that survives the daemon."""
