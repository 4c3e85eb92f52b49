"""`loop ui`: read-only pages, drawn on the server, that need no network and no Node."""
