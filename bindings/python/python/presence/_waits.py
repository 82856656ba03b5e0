"""`wait_async`. A loop's waits on one table share one wake-up and one reading of its journal."""

import asyncio
import os
import weakref
from collections.abc import Callable
from typing import Protocol

from ._relay import Relay, Signal


class _Waits(Protocol):
    def add(self, wanted: object) -> int: ...
    def remove(self, number: int) -> None: ...
    def poll(self) -> list[tuple[int, object]]: ...
    def descriptor(self) -> int | None: ...
    def signal(self) -> Signal: ...


class _Group:
    """It lasts from its first wait until none is left."""

    def __init__(self, loop: asyncio.AbstractEventLoop, waits: _Waits) -> None:
        self.loop, self.waits, self.pid = loop, waits, os.getpid()
        self.answers: dict[int, asyncio.Future[object]] = {}
        self.descriptor: int | None = None
        self.relay: Relay | None = None
        self.next_poll: asyncio.Handle | None = None

    async def wait(self, wanted: object) -> object:
        number = self.waits.add(wanted)
        self.answers[number] = self.loop.create_future()
        try:
            self.poll_soon()
            answer = await self.answers[number]
        finally:
            del self.answers[number]
            self.waits.remove(number)
        if isinstance(answer, BaseException):
            raise answer
        return answer

    def poll_soon(self) -> None:
        if self.next_poll:
            self.next_poll.cancel()
        self.next_poll = self.loop.call_later(0, self.poll)

    def poll(self) -> None:
        try:
            over = self.waits.poll()
        except Exception as error:
            over = [(number, error) for number in self.answers]
        for number, answer in over:
            # Its task may have been cancelled and not yet have run.
            if not self.answers[number].done():
                self.answers[number].set_result(answer)
        if self.descriptor is None and not all(it.done() for it in self.answers.values()):
            self.listen()

    def listen(self) -> None:
        descriptor = self.waits.descriptor()
        if descriptor is not None:
            self.loop.add_reader(descriptor, self.poll)
            self.descriptor = descriptor
        elif self.relay is None:
            self.relay = Relay(self.loop, self.waits.signal(), self.woken)

    def woken(self) -> None:
        self.relay = None
        self.poll()

    def close(self) -> None:
        if self.next_poll:
            self.next_poll.cancel()
        if self.relay:
            self.relay.cancel()
        # A forked child shares its parent's selector.
        if self.descriptor is not None and os.getpid() == self.pid:
            self.loop.remove_reader(self.descriptor)
        # This closes the descriptor now, though a traceback may keep the group.
        del self.waits


# Weak, so that a loop that is abandoned with its tasks can be collected.
_groups = weakref.WeakValueDictionary[tuple[int, int], _Group]()


async def wait_async(table: object, wanted: object, make: Callable[[object], _Waits]) -> object:
    loop = asyncio.get_running_loop()
    key = id(loop), id(table)
    group = _groups.get(key) or _groups.setdefault(key, _Group(loop, make(table)))
    try:
        return await group.wait(wanted)
    finally:
        if not group.answers:
            _groups.pop(key, None)
            group.close()
