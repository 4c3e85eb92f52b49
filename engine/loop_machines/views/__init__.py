"""What the ledger says, as plain data for the terminal, for `--json` and for the dashboard."""
