"""Run coding agents from GitHub comments, on lifecycles written as YAML state machines."""

__version__ = "0.2.0"
