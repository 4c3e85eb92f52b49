"""What users write: reading and checking the config and the machine files."""
