"""python -m tests.benchmarks [NAME ...]. Exits 1 on a missed target."""

import sys
from importlib import import_module

from tests.benchmarks.report import MISSED

for name in sys.argv[1:] or [
    "peer",
    "defaults",
    "interpreter",
    "webhooks",
    "scale",
    "busy_items",
    "commands",
    "hostile",
    "worktrees",
    "gitea",
    "agents",
    "workers",
]:
    print(f"\n{name}", flush=True)
    import_module(f"tests.benchmarks.{'beside_peer' if name == 'peer' else name}").run()
sys.exit(f"\nMissed: {'; '.join(MISSED)}" if MISSED else 0)
