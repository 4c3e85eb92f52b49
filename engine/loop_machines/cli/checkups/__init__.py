"""What `loop doctor` looks at. Nothing here writes to the forge or runs a turn."""
