"""Everything that touches the world. Nothing here decides a lifecycle."""
