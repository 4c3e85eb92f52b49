"""What the machines are about: work items, comments, and the words that rules use for them."""
