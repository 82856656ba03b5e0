"""follow.py FORM counting|real: prints the task of each report, which are keyed 0, 1, 2 and so on.

With `counting`, each line of input is answered with how often the table has read its clock.
"""

import asyncio
import itertools
import json
import os
import sys
import threading

from presence import Presence

form, counting = sys.argv[1], sys.argv[2] == "counting"
reads = []
clock = (lambda: reads.append(None) or 0) if counting else None
table = Presence.open(store=os.environ["ARCANE_PRESENCE_STORE"], clock=clock)


def say(value):
    print(json.dumps(value), flush=True)


def answer():
    for _ in sys.stdin:
        say(len(reads))


async def follow():
    if form == "for":
        for change in watcher:
            say(change["data"]["task"])
    elif form == "async for":
        async for change in watcher:
            say(change["data"]["task"])
    else:
        for key in map(str, itertools.count()):
            say((await table.wait_async("working", key=key))["task"])


watcher = table.watch(table.cursor())
threading.Thread(target=answer, daemon=True).start()
say("ready")
asyncio.run(follow())
