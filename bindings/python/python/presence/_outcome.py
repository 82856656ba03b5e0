"""What an exception that leaves a session's `with` block says of how it ended."""

import builtins
import sys

from .types import Outcome

_WORST_FIRST: tuple[Outcome, ...] = ("failed", "cancelled", "ok")


def outcome_of(exception: BaseException) -> tuple[Outcome, str | None]:
    """The message is only a class's name, because an exception's text may hold anything."""
    worst = min(_members(exception), key=lambda member: _WORST_FIRST.index(_judge(member)))
    outcome = _judge(worst)
    return outcome, None if outcome == "ok" else type(worst).__name__


def _members(exception: BaseException) -> list[BaseException]:
    """Those of a group and of the groups in it, in order, or else the exception itself."""
    group = getattr(builtins, "BaseExceptionGroup", None)  # Python 3.10 has none.
    members, unread = [], [exception]
    while unread:
        if group and isinstance(unread[-1], group):
            unread += reversed(getattr(unread.pop(), "exceptions", ()))
        else:
            members.append(unread.pop())
    return members


def _judge(exception: BaseException) -> Outcome:
    if isinstance(exception, SystemExit):
        code = exception.code
        return "ok" if code is None or (isinstance(code, int) and code == 0) else "failed"
    # asyncio is slow to import, and cancels nothing until it has been.
    cancelled = getattr(sys.modules.get("asyncio"), "CancelledError", KeyboardInterrupt)
    stopped = isinstance(exception, (KeyboardInterrupt, GeneratorExit, cancelled))
    return "cancelled" if stopped else "failed"
