"""`async for` over a watcher or alerts. Imported on first use, as asyncio is slow to import."""

import asyncio
import os
from typing import Protocol, TypeVar

from ._errors import PresenceError
from ._relay import Relay, Signal

_Item = TypeVar("_Item", covariant=True)


class _Follower(Protocol[_Item]):
    def poll(self) -> _Item | None: ...
    def _descriptor(self) -> int | None: ...
    def _signal(self) -> Signal: ...


async def next_item(watcher: _Follower[_Item]) -> _Item:
    # Every await comes before the poll, so a cancelled call has taken nothing.
    await asyncio.sleep(0)  # A backlog must not starve other tasks.
    while True:
        try:
            item = watcher.poll()
        except PresenceError as error:
            if error.code == "closed":
                raise StopAsyncIteration from None
            raise
        if item is not None:
            return item
        await _ready(watcher)


async def _ready(watcher: _Follower[object]) -> None:
    """Waits until another poll is worthwhile."""
    loop, ready, pid = asyncio.get_running_loop(), asyncio.Event(), os.getpid()
    copy = _copy(watcher._descriptor())
    if copy is None:
        relay = Relay(loop, watcher._signal(), ready.set)
        try:
            await ready.wait()
        finally:
            relay.cancel()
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
