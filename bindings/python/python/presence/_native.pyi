from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from datetime import datetime
from os import PathLike
from types import GenericAlias
from typing import Any, Generic, Literal, TypeAlias, TypedDict, final, overload

from typing_extensions import NotRequired, Self, Unpack

from . import types as t
from ._relay import Signal
from .types import _R

__all__ = [
    "VERSION",
    "Alerts",
    "Presence",
    "Session",
    "Watcher",
    "diagnose",
    "discover",
    "validate_end",
    "validate_report",
]

VERSION: str

_Text: TypeAlias = str | bytes | bytearray | memoryview
_Body: TypeAlias = Mapping[str, object] | _Text
_Path: TypeAlias = str | bytes | PathLike[str] | PathLike[bytes]
_Needs: TypeAlias = Sequence[str | t.Need | _Need] | None

class _Need(TypedDict):
    action: str
    reason: NotRequired[str | None]

class _Options(TypedDict, total=False):
    clock: Callable[[], float] | None
    mint: Callable[[], str] | None
    stale_after_ms: int
    expire_after_ms: int
    max_sessions: int
    auto_sweep: bool
    evidence: bool
    busy_timeout_ms: int
    history_ms: int

@overload
def validate_report(body: _Body, *, dialect: Literal["v1.18"] = "v1.18") -> t.Report: ...
@overload
def validate_report(body: _Body, *, dialect: Literal["v1.23"]) -> t.ReportV123: ...
def validate_end(body: _Body) -> t.End: ...
def discover(
    cwd: _Path | None = None, *, harness: t.Harness | None = None, agent: str | None = None
) -> t.Discovery: ...
def diagnose(
    text: _Text, *, kind: Literal["report", "end"] = "report", dialect: t.Dialect = "v1.18"
) -> list[t.Fault]: ...

@final
class Presence(Generic[_R]):
    @overload
    def __new__(
        cls, *, dialect: Literal["v1.18"] = "v1.18", **options: Unpack[_Options]
    ) -> Presence[t.Record]: ...
    @overload
    def __new__(
        cls, *, dialect: Literal["v1.23"], **options: Unpack[_Options]
    ) -> Presence[t.RecordV123]: ...
    @overload
    @staticmethod
    def open(
        *,
        store: _Path | None = None,
        create: bool = True,
        dialect: Literal["v1.18"] = "v1.18",
        **options: Unpack[_Options],
    ) -> Presence[t.Record]: ...
    @overload
    @staticmethod
    def open(
        *,
        store: _Path | None = None,
        create: bool = True,
        dialect: Literal["v1.23"],
        **options: Unpack[_Options],
    ) -> Presence[t.RecordV123]: ...
    def report(
        self, body: _Body, *, key: str | None = None, pid: int | None = None, join: bool = False
    ) -> t.Reported[_R]: ...
    def hook(
        self,
        harness: t.HookHarness,
        payload: _Body,
        *,
        event: str | None = None,
        pid: int | None = None,
    ) -> _R | None: ...
    def end(self, body: _Body, *, join: bool = False) -> _R: ...
    def prune(self, *, stale_for_ms: int, apply: bool = False) -> t.Pruning[_R]: ...
    def end_session(
        self,
        *,
        session: str | None = None,
        key: str | None = None,
        if_revision: int | None = None,
        outcome: t.Outcome | None = None,
        message: str | None = None,
    ) -> _R: ...
    def mark_seen(self, ref: str) -> None: ...
    def rename(self, ref: str, name: str | None) -> None: ...
    def get(self, ref: str) -> _R | None: ...
    def snapshot(self, *, redact: bool = False) -> t.Snapshot[_R]: ...
    def entries(self, *, redact: bool = False) -> list[t.Entry[_R]]: ...
    def board(self, *, redact: bool = False) -> list[t.Entry[_R]]: ...
    def history(
        self, *, since: str | datetime | float | None = None, redact: bool = False
    ) -> list[t.Entry[_R]]: ...
    def health(self) -> t.Health: ...
    def status(self) -> t.TableStatus: ...
    def drift(self, ref: str) -> t.Drift: ...
    def sweep(self) -> list[t.SessionEvent[_R]]: ...
    def cursor(self) -> str: ...
    def watch(self, cursor: str | None = None, *, redact: bool = False) -> Watcher[_R]: ...
    def alerts(
        self,
        on: t.Attention | Iterable[t.Attention] = ...,
        *,
        settle: float = 2.0,
        redact: bool = False,
    ) -> Alerts[_R]: ...
    def subscribe(
        self,
        fn: Callable[[t.Change[_R]], object],
        *,
        cursor: str | None = None,
        redact: bool = False,
    ) -> Callable[[], None]: ...
    def wait(
        self,
        until: t.Until | Iterable[t.Until],
        *,
        session: str | None = None,
        key: str | None = None,
        checkout: _Path | None = None,
        after: str | None = None,
        timeout: float | None = None,
    ) -> _R: ...
    def wait_async(
        self,
        until: t.Until | Iterable[t.Until],
        *,
        session: str | None = None,
        key: str | None = None,
        checkout: _Path | None = None,
        after: str | None = None,
        timeout: float | None = None,
    ) -> Coroutine[Any, Any, _R]: ...
    def session(
        self,
        cwd: _Path | None = None,
        *,
        key: str | None = None,
        pid: int | None = None,
        heartbeat: bool = True,
        status: t.ReportStatus = "working",
        task: str | None = None,
        spell: str | None = None,
        message: str | None = None,
        needs: _Needs = None,
        harness: t.Harness | None = None,
        agent: str | None = None,
        name: str | None = None,
        parent: str | None = None,
    ) -> Session[_R]: ...
    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *_exception: object) -> None: ...
    def __class_getitem__(cls, key: object) -> GenericAlias: ...

@final
class Watcher(Generic[_R]):
    def poll(self, timeout: float | None = 0) -> t.Change[_R] | None: ...
    def close(self) -> None: ...
    def _descriptor(self) -> int | None: ...
    def _signal(self) -> Signal: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> t.Change[_R]: ...
    def __aiter__(self) -> Self: ...
    def __anext__(self) -> Coroutine[object, None, t.Change[_R]]: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *_exception: object) -> None: ...
    def __class_getitem__(cls, key: object) -> GenericAlias: ...

@final
class Alerts(Generic[_R]):
    def poll(self, timeout: float | None = 0) -> t.Alert[_R] | None: ...
    def close(self) -> None: ...
    def _descriptor(self) -> int | None: ...
    def _signal(self) -> Signal: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> t.Alert[_R]: ...
    def __aiter__(self) -> Self: ...
    def __anext__(self) -> Coroutine[object, None, t.Alert[_R]]: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *_exception: object) -> None: ...
    def __class_getitem__(cls, key: object) -> GenericAlias: ...

@final
class Session(Generic[_R]):
    @property
    def ref(self) -> str: ...
    @property
    def key(self) -> str: ...
    def update(
        self,
        status: t.ReportStatus = ...,
        task: str | None = ...,
        spell: str | None = ...,
        message: str | None = ...,
        needs: _Needs = ...,
    ) -> _R: ...
    def beat(self) -> _R | None: ...
    def end(self, outcome: t.Outcome = "ok", message: str | None = None) -> _R | None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *_exception: object) -> None: ...
    def __class_getitem__(cls, key: object) -> GenericAlias: ...
