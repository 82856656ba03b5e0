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
        await _ready(watcher)


async def _ready(watcher: Watcher[_R]) -> None:
    """Waits until another poll is worthwhile."""
    loop, ready, pid = asyncio.get_running_loop(), asyncio.Event(), os.getpid()
    copy = _copy(watcher._descriptor())
    if copy is None:
        await asyncio.sleep(_POLL_SECONDS)
        return
    try:
        loop.add_reader(copy, ready.set)
        await ready.wait()
    finally:
        # A forked child shares its parent's selector, and may have reused the number.
        if os.getpid() == pid:
            loop.remove_reader(copy)
            os.close(copy)


def _copy(descriptor: int | None) -> int | None:
    """A loop has one reader per descriptor, and several tasks may wait on one watcher."""
    try:
        return None if descriptor is None else os.dup(descriptor)
    except OSError:
        return None
