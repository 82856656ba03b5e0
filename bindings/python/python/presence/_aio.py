"""`async for` over a watcher. Imported on first use, because asyncio is slow to import."""

import asyncio
import os

from ._errors import PresenceError
from ._native import Watcher
from .types import _R, Change

_POLL_SECONDS = 0.05


async def next_change(watcher: Watcher[_R]) -> Change[_R]:
    # Every await comes before the poll, so a cancelled call has taken nothing.
    await asyncio.sleep(0)  # A backlog must not starve other tasks.
    while True:
        try:
            change = watcher.poll()
        except PresenceError as error:
            if error.code == "closed":
                raise StopAsyncIteration from None
            raise
        if change is not None:
            return change
        descriptor = watcher._descriptor()
        await (asyncio.sleep(_POLL_SECONDS) if descriptor is None else _readable(descriptor))


async def _readable(descriptor: int) -> None:
    loop = asyncio.get_running_loop()
    ready = asyncio.Event()
    # A loop has one reader per descriptor, and several tasks may wait on one watcher.
    copy = os.dup(descriptor)
    try:
        loop.add_reader(copy, ready.set)
        await ready.wait()
    finally:
        loop.remove_reader(copy)
        os.close(copy)
