"""The threads behind `Presence.subscribe`."""

import atexit
import inspect
import sys
import threading
import time
from collections.abc import Callable, Iterator

from ._errors import PresenceError, make
from ._native import Watcher
from .types import _R, Change

_EXIT_GRACE_SECONDS = 1.0
_RETRY_SECONDS = 0.1

# Each running thread, with the function that closes its watcher.
_running: dict[threading.Thread, Callable[[], None]] = {}


def subscribe(watcher: Watcher[_R], fn: Callable[[Change[_R]], object]) -> Callable[[], None]:
    if inspect.iscoroutinefunction(fn):
        watcher.close()
        raise make("invalid_argument", "fn must not be async; use `async for` on watch()", "fn")

    def deliver() -> None:
        try:
            with watcher:
                for change in _changes(watcher):
                    try:
                        fn(change)
                    except Exception:
                        # One failed call must not silence every later alert.
                        _report_exception()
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


def _changes(watcher: Watcher[_R]) -> Iterator[Change[_R]]:
    """Ends only when the watcher is closed. A run of failed reads is reported once."""
    failing = False
    while True:
        try:
            # A read that finds nothing also shows that the failure is over.
            change = watcher.poll(0 if failing else None)
        except PresenceError as error:
            if error.code == "closed":
                return
            if not failing:
                _report_exception()
            failing = True
            time.sleep(_RETRY_SECONDS)
        else:
            failing = False
            if change is not None:
                yield change


def _report_exception() -> None:
    threading.excepthook(threading.ExceptHookArgs((*sys.exc_info(), threading.current_thread())))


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
