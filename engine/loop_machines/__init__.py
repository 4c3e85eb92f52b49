"""Run coding agents from a forge's comments, on lifecycles written as YAML state machines."""

__version__ = "0.2.0"
