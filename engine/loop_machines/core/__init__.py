"""The machine language and its interpreter. No I/O, and no knowledge of what the machines are about."""
