"""A time that a caller gave, as epoch milliseconds."""

import reprlib
from datetime import datetime, timedelta, timezone

from ._errors import make

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_WANTED = "a time like 2027-12-04T03:01:14.731Z, a datetime or epoch milliseconds"
_LONGEST_TEXT = 64


def milliseconds(name: str, value: object) -> int:
    """A time without a zone is local, as it is to `datetime.timestamp`."""
    time = _parse(value) if isinstance(value, str) else value
    if not isinstance(time, datetime):
        found = reprlib.repr(value) if isinstance(value, str) else type(value).__name__
        raise make("invalid_argument", f"{name} must be {_WANTED}, not {found}", name)
    try:
        return (time.astimezone(timezone.utc) - _EPOCH) // timedelta(milliseconds=1)
    except (OverflowError, ValueError, OSError):
        return -1  # It is at an end of the calendar, so the caller refuses it as out of range.


def _parse(text: str) -> datetime | None:
    if len(text) > _LONGEST_TEXT:
        return None
    try:
        # Python 3.10 does not know the Z.
        return datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        return None
