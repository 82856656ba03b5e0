"""Static types of the documents, which are plain dicts at run time.

Those that hold records are generic in the dialect's record: `Snapshot` is `Snapshot[Record]`, for
v1.18, and a v1.23 table gives `Snapshot[RecordV123]`. Times read `2027-12-04T03:01:14.731Z`.
"""

import sys
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

if TYPE_CHECKING or sys.version_info >= (3, 11):
    from typing import Generic
else:

    class Generic(TypedDict):
        """Python 3.10 lets a TypedDict inherit only from another."""


Dialect: TypeAlias = Literal["v1.18", "v1.23"]
Harness: TypeAlias = Literal["claude-code", "copilot", "codex", "openclaw", "cron", "other"]
HookHarness: TypeAlias = Literal[
    "claude-code", "codex", "copilot", "cursor", "gemini", "openclaw", "opencode", "pi", "qwen"
]
ReportStatus: TypeAlias = Literal["working", "waiting", "blocked", "idle"]
Status: TypeAlias = Literal[ReportStatus, "done"]
DisplayStatus: TypeAlias = Literal[ReportStatus, "unknown"]
Until: TypeAlias = Literal[Status, "needs_you", "stale", "succeeded", "failed"]
Attention: TypeAlias = Literal["needs_you", "failed", "blocked", "finished"]
Outcome: TypeAlias = Literal["ok", "failed", "cancelled", "lost"]
TerminalProgram: TypeAlias = Literal["tmux", "wezterm", "kitty", "zellij"]
EventName: TypeAlias = Literal[
    "session.started",
    "session.updated",
    "session.needs_you",
    "session.action_required",
    "session.stale",
    "session.resumed",
    "session.ended",
    "session.expired",
]
ErrorCode: TypeAlias = Literal[
    "unknown_field",
    "missing_field",
    "invalid_field",
    "too_many_lines",
    "invalid_json",
    "too_large",
    "not_found",
    "too_many_sessions",
    "revision_conflict",
    "timeout",
    "session_gone",
    "store_busy",
    "store_unavailable",
    "store_incompatible",
    "invalid_argument",
    "closed",
    "internal",
]


class Alias(TypedDict):
    value: str
    context: Literal["openclaw", "slug"]


class Agent(TypedDict):
    ref: str | None
    slug: str | None
    name: str | None
    origin: Literal["repo", "user"] | None
    definition_revision: str | None
    aliases: list[Alias]


class Remote(TypedDict):
    provider: Literal["github", "ado", "other"]
    url: str


class Repository(TypedDict):
    root: str
    name: str
    remote: Remote | None


class Checkout(TypedDict):
    path: str
    branch: str | None
    linked_worktree: bool


class Need(TypedDict):
    """Something that only the operator can do, and why."""

    action: str
    reason: str | None


class Discovery(TypedDict):
    """The part of a report that can be read from a folder."""

    harness: Harness
    agent: Agent
    repository: Repository
    checkout: Checkout


class _ReportText(TypedDict, total=False):
    spell: str | None
    task: str | None
    message: str | None


class _Report(Discovery, _ReportText):
    status: ReportStatus


class Report(_Report, total=False):
    """A report in the v1.18 dialect."""

    needs_you: list[Need]


class ReportV123(_Report, total=False):
    """A report in the v1.23 dialect."""

    required_actions: list[Need]


class EndCheckout(TypedDict):
    path: str


class End(TypedDict):
    """A request to end a checkout's unkeyed session."""

    checkout: EndCheckout


class _Record(Discovery):
    session: str
    spell: str | None
    task: str | None
    message: str | None
    status: Status
    started_at: str
    reported_at: str
    ended_at: str | None
    stale: bool


class Record(_Record):
    """A session in the v1.18 dialect."""

    needs_you: list[Need]


class RecordV123(_Record):
    """A session in the v1.23 dialect."""

    required_actions: list[Need]


if TYPE_CHECKING:
    from typing_extensions import TypeVar

    _R = TypeVar("_R", bound=Record | RecordV123, default=Record)
else:
    from typing import TypeVar

    _R = TypeVar("_R")


class Reported(TypedDict, Generic[_R]):
    record: _R
    created: bool
    event: EventName


class Terminal(TypedDict):
    """Where an agent is. The values come from its environment, so never pass them to a shell."""

    tty: str | None
    program: TerminalProgram | None
    socket: str | None
    pane: str | None


class StatusTimes(TypedDict):
    """The milliseconds that a session has spent in each status."""

    working: int
    waiting: int
    blocked: int
    idle: int


class Entry(TypedDict, Generic[_R]):
    """All that a list needs to show one session."""

    record: _R
    key: str | None
    pid: int | None
    process: Literal["alive", "dead", "unknown"]
    revision: int
    needs_since: str | None
    display_status: DisplayStatus
    name: str | None
    harness: str
    parent: str | None
    terminal: Terminal | None
    status_since: str
    time_ms: StatusTimes
    attention: Attention | None
    outcome: Outcome | None
    machine: str | None


class Alert(TypedDict, Generic[_R]):
    """Something that calls for a person. Only the kind `needs_you` has an `action`."""

    session: str
    action: str | None
    reason: str | None
    record: _R
    kind: Attention
    entry: Entry[_R]


class PruneCandidate(TypedDict, Generic[_R]):
    """An abandoned session as it was when it was chosen, and what was done with it."""

    record: _R
    revision: int
    silent_ms: int
    reasons: list[Literal["silent", "checkout_gone"]]
    outcome: Literal["previewed", "ended", "reported_since", "already_gone"]


class Pruning(TypedDict, Generic[_R]):
    stale_for_ms: int
    sessions: list[PruneCandidate[_R]]


class Capabilities(TypedDict):
    observe: bool
    actions: list[str]


class Generator(TypedDict):
    name: str
    version: str


class Health(TypedDict):
    ok: bool
    generator: Generator
    contract: str
    capabilities: Capabilities
    sessions: int
    started_at: str


class Snapshot(TypedDict, Generic[_R]):
    capabilities: Capabilities
    generated_at: str
    sessions: list[_R]


class Hello(TypedDict, Generic[_R]):
    contract: str
    capabilities: Capabilities
    sessions: list[_R]


class SessionEvent(TypedDict, Generic[_R]):
    event: EventName
    data: _R


class NewNeed(Need):
    """A need that the session's previous record lacked."""

    session: str


class SessionChange(TypedDict, Generic[_R]):
    cursor: str
    event: EventName
    data: _R
    cause: Literal["end", "process_exit", "prune"] | None
    new_needs: list[NewNeed]


class HelloChange(TypedDict, Generic[_R]):
    """The whole table: a watcher's first change, and the one after a gap."""

    cursor: str
    event: Literal["server.hello"]
    data: Hello[_R]
    cause: None
    new_needs: list[NewNeed]


# Comparing `change["event"]` tells a type checker which of the two it is.
Change: TypeAlias = SessionChange[_R] | HelloChange[_R]


class Fault(TypedDict):
    """One fault in a body's text. `line` and `column` start at 1, and `offset` at 0."""

    code: ErrorCode
    field: str | None
    pointer: str
    line: int
    column: int
    offset: int
    message: str


class StoreStatus(TypedDict):
    folder: str
    format: str
    size_bytes: int
    created_at: str
    age_ms: int
    read_only: bool


class SessionCounts(TypedDict):
    live: int
    stale: int
    waiting: int


class Reporter(TypedDict):
    binding: str
    version: str
    format: str
    last_seen: str
    sessions: int
    version_skew: bool


class TableWarning(TypedDict):
    code: str
    message: str


class TableStatus(TypedDict):
    """A table's own state. A private table has no `store`."""

    version: str
    contract: str
    dialect: Dialect
    cursor: str
    store: StoreStatus | None
    sessions: SessionCounts
    reporters: list[Reporter]
    warnings: list[TableWarning]


class Head(TypedDict):
    branch: str | None
    commit: str | None


class Drift(TypedDict):
    """A session's report beside its checkout now. `agree` is None if that cannot be read."""

    session: str
    checkout: str
    reported: Head
    current: Head | None
    clean: bool | None
    agree: bool | None
    note: str


class _ErrorField(TypedDict, total=False):
    field: str


class ErrorDetail(_ErrorField):
    code: ErrorCode
    message: str


class ErrorDocument(TypedDict):
    error: ErrorDetail
