"""The exceptions. Under abi3, a native class cannot extend Exception before Python 3.12."""

from .types import ErrorCode, ErrorDetail, ErrorDocument


class PresenceError(Exception):
    """Why a call failed. `code` is stable; `field` is the dotted field or the argument at fault."""

    __module__ = "presence"

    code: ErrorCode
    message: str
    field: str | None

    def __init__(self, code: ErrorCode, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.field = field

    def to_dict(self) -> ErrorDocument:
        """The contract's error document."""
        detail: ErrorDetail = {"code": self.code, "message": self.message}
        if self.field is not None:
            detail["field"] = self.field
        return {"error": detail}

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.code, self.message, self.field), self.__dict__

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.code!r}, {self.message!r}, {self.field!r})"


class ValidationError(PresenceError, ValueError):
    """A body or an argument was refused."""

    __module__ = "presence"


class StoreError(PresenceError):
    """The shared store is busy, unavailable or of a newer format."""

    __module__ = "presence"


class WaitTimeoutError(PresenceError, TimeoutError):
    """`wait` or `wait_async` ran out of time."""

    __module__ = "presence"


_CLASSES: dict[ErrorCode, type[PresenceError]] = {
    "unknown_field": ValidationError,
    "missing_field": ValidationError,
    "invalid_field": ValidationError,
    "too_many_lines": ValidationError,
    "invalid_json": ValidationError,
    "too_large": ValidationError,
    "invalid_argument": ValidationError,
    "store_busy": StoreError,
    "store_unavailable": StoreError,
    "store_incompatible": StoreError,
    "timeout": WaitTimeoutError,
}


def make(code: ErrorCode, message: str, field: str | None) -> PresenceError:
    return _CLASSES.get(code, PresenceError)(code, message, field)
