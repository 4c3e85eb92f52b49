"""A real Gitea, for tests and for `make demo-gitea`."""
