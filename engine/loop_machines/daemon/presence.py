"""The keys in the ledger's meta by which other processes learn of the daemon."""

HEARTBEAT = "heartbeat"
REFUSED_EDIT = "refusedEdit"
IN_FORCE = "rulebook"
RECOVERED = "recovered"  # when this ledger replaced a damaged one
HEARD_SINCE = "heard since"  # by repository and kind of activity
OWN_LOGIN = "own login"  # as last told, for commands that ask the forge nothing
PENDING_EDIT = "pendingEdit"  # one is being proved
DAILY_BUDGET = "dollarsPerDay"
ROLL = "workers"
DRAINED = "drained workers"
