"""An agent and workspaces that are on a worker, and the messages that reach them."""
