"""GitHub, through its REST API and its webhooks."""
