"""A hook's payload as JSON text."""

import json
import os
from collections.abc import Mapping
from uuid import UUID

from ._errors import make


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    # A tool's result may hold any object, and no rule reads those, so one must not lose the event.
    return str(value) if isinstance(value, UUID) else None


def to_json(payload: object) -> str:
    if not isinstance(payload, Mapping):
        message = f"the payload must be a mapping or JSON text, not {type(payload).__name__}"
        raise make("invalid_json", message, "payload")
    try:
        text = json.dumps(payload, default=_plain, skipkeys=True)
        # JSON has no NaN or Infinity, so they become null, as they do in JavaScript.
        return json.dumps(json.loads(text, parse_constant=lambda _: None))
    except (ValueError, RecursionError) as error:
        message = f"the payload cannot be written as JSON: {error}"
        raise make("invalid_json", message, "payload") from None
