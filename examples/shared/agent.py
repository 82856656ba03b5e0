"""An agent that asks for something, and then waits for an answer that never comes."""

import signal

from presence import Presence

with Presence.open() as table, table.session(key="python", task="Migrate the orders table") as me:
    me.update(status="waiting", needs=["Approve the plan — it drops a column"])
    signal.pause()
