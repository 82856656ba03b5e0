"""Which coding agent is working, stuck or waiting: one table for every process, with no daemon.

    with Presence.open() as table, table.session(task="Migrate the orders table") as me:
        me.update(status="waiting", needs=["Approve the plan — it drops a column"])

Documents are plain dicts; `presence.types` has their static types.
"""

from . import _native, types
from ._errors import PresenceError, StoreError, ValidationError, WaitTimeoutError
from ._native import (
    Alerts,
    Presence,
    Session,
    Watcher,
    diagnose,
    discover,
    validate_end,
    validate_report,
)

__version__: str = _native.VERSION

__all__ = [
    "Alerts",
    "Presence",
    "PresenceError",
    "Session",
    "StoreError",
    "ValidationError",
    "WaitTimeoutError",
    "Watcher",
    "diagnose",
    "discover",
    "types",
    "validate_end",
    "validate_report",
]
