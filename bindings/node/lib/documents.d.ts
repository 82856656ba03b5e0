// The documents, with the contract's snake_case keys. Times are like 2027-12-04T03:01:14.731Z.

/** Which arcane-cli release's names a handle reads and writes. */
export type Dialect = "v1.18" | "v1.23";
export type ReportStatus = "working" | "waiting" | "blocked" | "idle";
/** `done` is set by ending a session, never by a report. */
export type Status = ReportStatus | "done";
export type Harness = "claude-code" | "copilot" | "codex" | "openclaw" | "cron" | "other";

/** The list of needs, under the dialect's key. */
type Needs<D extends Dialect> = D extends "v1.23"
  ? { required_actions: Need[] }
  : { needs_you: Need[] };

export type SessionEventName<D extends Dialect = "v1.18"> =
  | "session.started"
  | "session.updated"
  | (D extends "v1.23" ? "session.action_required" : "session.needs_you")
  | "session.stale"
  | "session.resumed"
  | "session.ended"
  | "session.expired";

export interface Alias {
  value: string;
  context: "openclaw" | "slug";
}

/** Who is reporting. An anonymous agent is all null. */
export interface Agent {
  ref: string | null;
  slug: string | null;
  name: string | null;
  origin: "repo" | "user" | null;
  definition_revision: string | null;
  aliases: Alias[];
}

export interface Remote {
  provider: "github" | "ado" | "other";
  url: string;
}

/** What all the worktrees of a repository share. */
export interface Repository {
  root: string;
  name: string;
  remote: Remote | null;
}

/** One working folder. */
export interface Checkout {
  path: string;
  /** The short commit id when detached. */
  branch: string | null;
  linked_worktree: boolean;
}

/** Something that only the operator can do. */
export interface Need {
  action: string;
  reason: string | null;
}

/** What can be read from a folder. Add a status and it is a report. */
export interface Discovery {
  harness: Harness;
  agent: Agent;
  repository: Repository;
  checkout: Checkout;
}

/** A line that is left out keeps its value, and null clears it. Needs are always replaced. */
export type Report<D extends Dialect = "v1.18"> = Discovery & {
  status: ReportStatus;
  spell?: string | null | undefined;
  task?: string | null | undefined;
  message?: string | null | undefined;
} & Partial<Needs<D>>;

export interface End {
  checkout: { path: string };
}

/** One session. */
export type SessionRecord<D extends Dialect = "v1.18"> = Discovery & {
  session: string;
  spell: string | null;
  task: string | null;
  message: string | null;
  status: Status;
  started_at: string;
  reported_at: string;
  ended_at: string | null;
  /** Silent for too long to trust `status`. */
  stale: boolean;
} & Needs<D>;

export interface Reported<D extends Dialect = "v1.18"> {
  record: SessionRecord<D>;
  created: boolean;
  event: SessionEventName<D>;
}

export interface Capabilities {
  observe: boolean;
  actions: ("open" | "resume" | "instruct")[];
}

export interface Snapshot<D extends Dialect = "v1.18"> {
  capabilities: Capabilities;
  generated_at: string;
  /** Ordered by `started_at`, then ref. */
  sessions: SessionRecord<D>[];
}

export interface Hello<D extends Dialect = "v1.18"> {
  contract: "v0";
  capabilities: Capabilities;
  sessions: SessionRecord<D>[];
}

export interface Health {
  ok: true;
  generator: { name: "arcane-cli"; version: string };
  contract: "v0";
  capabilities: Capabilities;
  sessions: number;
  started_at: string;
}

export interface SessionEvent<D extends Dialect = "v1.18"> {
  event: SessionEventName<D>;
  data: SessionRecord<D>;
}

/** Why a person should look, most urgent first. `finished` is a turn that nobody has looked at. */
export type Attention = "needs_you" | "failed" | "blocked" | "finished";
/** `lost` means that its process died, or it expired, while it was not idle. */
export type Outcome = "ok" | "failed" | "cancelled" | "lost";

/** Where an agent is. The text came from a process's environment. */
export interface Terminal {
  tty: string | null;
  /** Null exactly when `pane` is. */
  program: "tmux" | "wezterm" | "kitty" | "zellij" | null;
  /** How to reach that program: its socket, or Zellij's session name. */
  socket: string | null;
  pane: string | null;
}

/** All that a list needs to show one session. */
export interface Entry<D extends Dialect = "v1.18"> {
  record: SessionRecord<D>;
  /** Null when the checkout's path is the key. */
  key: string | null;
  pid: number | null;
  process: "alive" | "dead" | "unknown";
  revision: number;
  /** When the oldest open need first appeared. */
  needs_since: string | null;
  display_status: ReportStatus | "unknown";
  /** The name given, else the harness's own title, which a redacted view leaves out. */
  name: string | null;
  /** The real name, such as `gemini`, where the record must say `other`. */
  harness: string;
  /** The ref of the session that started it. */
  parent: string | null;
  /** Null when unknown or redacted. */
  terminal: Terminal | null;
  /** When this status began, or when it ended. */
  status_since: string;
  /** The total time in each status. `entries()` counts only up to the last report or beat. */
  time_ms: Record<ReportStatus, number>;
  attention: Attention | null;
  /** Null while live. */
  outcome: Outcome | null;
  /** Null for this one. */
  machine: string | null;
}

/** A reason to look at a session that outlasted the settle time. Narrow it by `kind`. */
export type Alert<D extends Dialect = "v1.18"> = {
  session: string;
  record: SessionRecord<D>;
  entry: Entry<D>;
} & (
  | { kind: "needs_you"; action: string; reason: string | null }
  | { kind: Exclude<Attention, "needs_you">; action: null; reason: null }
);

/** An abandoned session as it was when it was chosen, and what was done with it. */
export interface PruneCandidate<D extends Dialect = "v1.18"> {
  record: SessionRecord<D>;
  revision: number;
  silent_ms: number;
  reasons: ("silent" | "checkout_gone")[];
  outcome: "previewed" | "ended" | "reported_since" | "already_gone";
}

export interface Pruning<D extends Dialect = "v1.18"> {
  stale_for_ms: number;
  sessions: PruneCandidate<D>[];
}

/** A need that the session's previous record lacked. */
export interface NewNeed extends Need {
  session: string;
}

/** One step of the journal. Narrow it by `event`. */
export type Change<D extends Dialect = "v1.18"> = {
  /** A watcher given this resumes after this change. */
  cursor: string;
  /** Whatever the event; on a hello, all that are open. */
  new_needs: NewNeed[];
} & (
  | { event: "server.hello"; data: Hello<D>; cause: null }
  | { event: "session.ended"; data: SessionRecord<D>; cause: "end" | "process_exit" | "prune" }
  | { event: Exclude<SessionEventName<D>, "session.ended">; data: SessionRecord<D>; cause: null }
);

export type ErrorCode =
  | "unknown_field"
  | "missing_field"
  | "invalid_field"
  | "too_many_lines"
  | "invalid_json"
  | "too_large"
  | "not_found"
  | "too_many_sessions"
  | "revision_conflict"
  | "timeout"
  | "session_gone"
  | "store_busy"
  | "store_unavailable"
  | "store_incompatible"
  | "invalid_argument"
  | "closed"
  | "internal";

export interface ErrorDocument {
  error: { code: ErrorCode; field?: string; message: string };
}

/** One fault in a body, and where it stands in the text. */
export interface Fault {
  code: ErrorCode;
  field: string | null;
  /** RFC 6901. */
  pointer: string;
  /** From 1. */
  line: number;
  /** From 1, in code points. */
  column: number;
  /** From 0, in code points. */
  offset: number;
  message: string;
}

export interface StoreStatus {
  folder: string;
  format: string;
  size_bytes: number;
  created_at: string;
  age_ms: number;
  read_only: boolean;
}

/** A binding and version that has written to the table. */
export interface Reporter {
  binding: string;
  version: string;
  format: string;
  last_seen: string;
  sessions: number;
  version_skew: boolean;
}

/** The message names the fix. Releases may add codes. */
export interface Warning {
  code: string;
  message: string;
}

export interface TableStatus {
  version: string;
  contract: "v0";
  dialect: Dialect;
  cursor: string;
  /** Null for a private table. */
  store: StoreStatus | null;
  sessions: { live: number; stale: number; waiting: number };
  reporters: Reporter[];
  warnings: Warning[];
}

export interface Head {
  branch: string | null;
  commit: string | null;
}

/** What a session reported of its checkout, beside what is there now. */
export interface Drift {
  session: string;
  checkout: string;
  reported: Head;
  current: Head | null;
  clean: boolean | null;
  /** Null when the checkout is gone or unreadable. */
  agree: boolean | null;
  note: string;
}
