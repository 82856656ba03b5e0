"""Wakes an asyncio loop from a thread, where it has no descriptor to watch, as on Windows."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from typing import Protocol

# How soon a thread finds that its loop was closed under it. It reads no table for that.
_CHECK_MS = 1000


class Signal(Protocol):
    def wait(self, milliseconds: int) -> bool: ...
    def notify(self) -> None: ...


class Relay:
    """Calls `callback` once on the loop when the signal is ready, unless it is cancelled first."""

    def __init__(
        self, loop: asyncio.AbstractEventLoop, signal: Signal, callback: Callable[[], object]
    ) -> None:
        self._loop, self._signal, self._callback, self._pending = loop, signal, callback, True
        # Not the loop's executor, whose few threads are the caller's and hold up the exit.
        threading.Thread(target=self._wait, name="presence-wake", daemon=True).start()

    def cancel(self) -> None:
        if self._pending:
            self._pending = False
            self._signal.notify()

    def _wait(self) -> None:
        while self._pending and not self._loop.is_closed():
            if self._signal.wait(_CHECK_MS):
                with contextlib.suppress(RuntimeError):  # The loop has been closed meanwhile.
                    self._loop.call_soon_threadsafe(self._call)
                return

    def _call(self) -> None:
        if self._pending:
            self._pending = False
            self._callback()
