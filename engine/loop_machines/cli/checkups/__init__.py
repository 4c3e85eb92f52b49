"""What `loop doctor` looks at. Nothing here writes to GitHub or runs a turn."""
