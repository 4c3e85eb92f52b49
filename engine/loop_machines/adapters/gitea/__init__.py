"""Gitea, where it differs from what the forges share."""
