"""A hook's payload as JSON text."""

import json
from collections.abc import Mapping

from ._errors import make


def _plain(value: object) -> object:
    # A tool's result may hold any object, and no rule reads those, so one must not lose the event.
    return dict(value) if isinstance(value, Mapping) else None


def to_json(payload: object) -> str:
    try:
        return json.dumps(payload, default=_plain, allow_nan=False, skipkeys=True)
    except (ValueError, RecursionError) as error:
        message = f"the payload cannot be written as JSON: {error}"
        raise make("invalid_json", message, "payload") from None
