"""`loop worker`: runs turns for a daemon, with the same runner, agents and git code as that has for its own."""
