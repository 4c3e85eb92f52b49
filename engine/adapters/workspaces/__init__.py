"""Where an agent works."""
