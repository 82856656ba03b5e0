"""The threads behind `Presence.subscribe`."""

import atexit
import inspect
import sys
import threading
import time
from collections.abc import Callable

from ._errors import make
from ._native import Watcher
from .types import _R, Change

_EXIT_GRACE_SECONDS = 1.0

# Each running thread, with the function that closes its watcher.
_running: dict[threading.Thread, Callable[[], None]] = {}


def subscribe(watcher: Watcher[_R], fn: Callable[[Change[_R]], object]) -> Callable[[], None]:
    if inspect.iscoroutinefunction(fn):
        watcher.close()
        raise make("invalid_argument", "fn must not be async; use `async for` on watch()", "fn")

    def deliver() -> None:
        try:
            with watcher:
                for change in watcher:
                    try:
                        fn(change)
                    except Exception:
                        # One failed call must not silence every later alert.
                        threading.excepthook(threading.ExceptHookArgs((*sys.exc_info(), thread)))
        finally:
            del _running[thread]

    def stop() -> None:
        watcher.close()
        if thread is not threading.current_thread():
            thread.join()

    thread = threading.Thread(target=deliver, name="presence-subscriber", daemon=True)
    _running[thread] = watcher.close
    thread.start()
    return stop


@atexit.register
def _stop_all() -> None:
    """Lets calls in progress finish: a daemon thread frozen inside `print` aborts the exit."""
    running = _running.copy()
    for close in running.values():
        close()
    deadline = time.monotonic() + _EXIT_GRACE_SECONDS
    for thread in running:
        if thread.is_alive():
            thread.join(max(0.0, deadline - time.monotonic()))
