/// <reference lib="esnext.disposable" preserve="true" />
import type {
  Alert,
  Attention,
  Change,
  Dialect,
  Discovery,
  Drift,
  End,
  Entry,
  ErrorCode,
  ErrorDocument,
  Fault,
  Harness,
  Health,
  Outcome,
  Pruning,
  Report,
  Reported,
  ReportStatus,
  SessionEvent,
  SessionRecord,
  Snapshot,
  TableStatus,
} from "./documents.js";

export type * from "./documents.js";

/** JSON text, as a string or as UTF-8 bytes such as a Buffer. */
export type JsonText = string | Uint8Array;

/**
 * A state to wait for. A stale session is never `working`, and `done` means a proper end.
 * `succeeded` is the outcome `ok`, `failed` is `failed` or `lost`, and history answers both.
 */
export type Until = ReportStatus | "needs_you" | "stale" | "done" | "succeeded" | "failed";

export interface Options<D extends Dialect = "v1.18"> {
  /** `v1.18` by default. */
  dialect?: D | undefined;
  /** Gives epoch milliseconds. With a clock, nothing beats by itself. */
  clock?: (() => number) | undefined;
  /** Gives a new session's ref: any non-empty string that is not in the table. */
  mint?: (() => string) | undefined;
  /** 90,000 by default. */
  staleAfterMs?: number | undefined;
  /** 86,400,000 by default. */
  expireAfterMs?: number | undefined;
  /** 10,000 by default. */
  maxSessions?: number | undefined;
  /** Whether every call first ages the table, as by default; otherwise only `sweep()` does. */
  autoSweep?: boolean | undefined;
  /** Whether reads also look at the files that harnesses keep, and correct what hooks said: true. */
  evidence?: boolean | undefined;
  /** How long a call may block for the shared table's lock; 2,000 by default. */
  busyTimeoutMs?: number | undefined;
  /** How long an ended session stays in history: a week by default, and 0 keeps none. */
  historyMs?: number | undefined;
}

export interface OpenOptions<D extends Dialect = "v1.18"> extends Options<D> {
  /** The folder; else `$ARCANE_PRESENCE_STORE`, else `~/.arcane/presence`. `clock` and `mint` need it. */
  store?: string | URL | undefined;
  /** If false, a missing store is `not_found`, now or at a later call, and nothing is written. */
  create?: boolean | undefined;
}

export interface ReportOptions {
  /** Identifies the session in place of `checkout.path`. */
  key?: string | null | undefined;
  /** Ties the session to a process, whose death ends it. */
  pid?: number | null | undefined;
}

export interface JoinOptions {
  /** For a program that an agent runs: without a key, use the agent's session if it has one. */
  join?: boolean | undefined;
}

/** A harness whose hooks are understood. */
export type HookHarness =
  | "claude-code"
  | "codex"
  | "copilot"
  | "cursor"
  | "gemini"
  | "openclaw"
  | "opencode"
  | "pi"
  | "qwen";

export interface HookOptions {
  /** For a payload that does not name its event. */
  event?: string | null | undefined;
  /** Ties the session to a process; by default the harness's, if it is surely an ancestor. */
  pid?: number | null | undefined;
}

export interface PruneOptions {
  /** How long a stale session must have been silent, unless its checkout is gone. */
  staleForMs: number;
  /** End them; by default they are only listed. */
  apply?: boolean | undefined;
}

export interface OutcomeOptions {
  /** `ok` by default. */
  outcome?: Outcome | undefined;
  /** Replaces the record's message. */
  message?: string | null | undefined;
}

export type EndSessionOptions = (
  | { session: string; key?: undefined }
  | { key: string; session?: undefined }
) & {
  /** End it only if it has not reported since this revision. */
  ifRevision?: number | undefined;
} & OutcomeOptions;

export interface ViewOptions {
  /** Replace local paths with pseudonyms and drop the remote. */
  redact?: boolean | undefined;
}

export interface WatchOptions extends ViewOptions {
  /** Closes the watcher; the iteration then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface HistoryOptions extends ViewOptions {
  /** Only what ended at or after this: a Date, epoch milliseconds or a document's time. */
  since?: Date | number | string | null | undefined;
}

export interface AlertsOptions extends WatchOptions {
  /** How long a reason must last before it alerts; 2,000 by default. */
  settleMs?: number | undefined;
}

/** At most one of `session`, `key` and `checkout`; with none, any session will do. */
export interface WaitOptions {
  session?: string | undefined;
  key?: string | undefined;
  checkout?: string | URL | undefined;
  /** A cursor: only later changes count. */
  after?: string | undefined;
  /** Real time; 0 checks once. No limit by default. */
  timeoutMs?: number | undefined;
  /** Rejects the wait with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface DiscoverOptions {
  /** Detected from the environment by default. */
  harness?: Harness | undefined;
  /** A slug or alias in the roster; its orchestrator by default. An unknown one emits a warning. */
  agent?: string | undefined;
}

/** A field that is left out keeps its value, and null clears it. */
export interface Update {
  /** Moving to `working` or `idle` clears the needs, unless some are given. */
  status?: ReportStatus | undefined;
  task?: string | null | undefined;
  spell?: string | null | undefined;
  message?: string | null | undefined;
  /** A string is split into action and reason at its first ` — `. */
  needs?: readonly (string | { action: string; reason?: string | null })[] | null | undefined;
}

/** By default a session is `working`, under a key of its own and tied to this process. */
export interface SessionOptions extends ReportOptions, DiscoverOptions, Update {
  /** Whether it beats by itself, every third of `staleAfterMs`; true by default. */
  heartbeat?: boolean | undefined;
  /** What lists call it: one line, cut at 256 code points. `$ARCANE_PRESENCE_NAME` by default. */
  name?: string | null | undefined;
  /** A ref; by default the nearest ancestor process's session. An unknown one is `not_found`. */
  parent?: string | null | undefined;
}

/** What a listener for each event is given. */
export type Events<D extends Dialect = "v1.18"> = {
  [E in Change<D>["event"]]: Change<D> & { event: E };
} & { change: Change<D>; error: PresenceError };

/** Why a call failed. A call that fails changes nothing. */
export class PresenceError extends Error {
  constructor(
    code: ErrorCode,
    message: string,
    options?: { field?: string | null; cause?: unknown },
  );
  readonly code: ErrorCode;
  /** The field or argument at fault as a dotted path, such as `agent.aliases.1.value`. */
  readonly field: string | null;
  /** The contract's error document. */
  toJSON(): ErrorDocument;
}

/** Follows a table's changes. Leaving a `for await` loop closes it. */
export interface Watcher<D extends Dialect = "v1.18"> {
  /** The next change, or null; it does not wait for one. Fails with `closed` once closed. */
  poll(): Change<D> | null;
  /** Done once the watcher or its table is closed. */
  next(): Promise<IteratorResult<Change<D>, undefined>>;
  return(): Promise<IteratorResult<Change<D>, undefined>>;
  [Symbol.asyncIterator](): this;
  /** Keeps the process alive even while nothing awaits it. */
  ref(): this;
  /** Lets the process end even while something awaits it. */
  unref(): this;
  close(): void;
  [Symbol.dispose](): void;
}

/** Follows a table's alerts, as a {@link Watcher} does its changes. */
export interface Alerts<D extends Dialect = "v1.18"> {
  /** The next alert that is due, or null. Fails with `closed` once closed. */
  poll(): Alert<D> | null;
  /** Done once it or its table is closed. */
  next(): Promise<IteratorResult<Alert<D>, undefined>>;
  return(): Promise<IteratorResult<Alert<D>, undefined>>;
  [Symbol.asyncIterator](): this;
  /** Keeps the process alive even while nothing awaits it. */
  ref(): this;
  /** Lets the process end even while something awaits it. */
  unref(): this;
  close(): void;
  [Symbol.dispose](): void;
}

/** One agent's session. It lasts until it is ended or its process exits. */
export interface Session<D extends Dialect = "v1.18"> {
  readonly ref: string;
  /** The key given, or the one made up for it. */
  readonly key: string;
  /** Fails with `session_gone` once the session has ended. */
  update(update?: Update): SessionRecord<D>;
  /** Refreshes `reported_at`; null once the session has ended. */
  beat(): SessionRecord<D> | null;
  /**
   * Only the first call counts. Null when it had already ended, unless its process died and this
   * gives the `outcome` or `message` that history lacked.
   */
  end(options?: OutcomeOptions): SessionRecord<D> | null;
  /** Ends it as `ok`, unless it was lost. It cannot see an exception, so catch that and call `end`. */
  [Symbol.dispose](): void;
}

/**
 * A table of sessions, and an EventEmitter of its changes. Calls are synchronous and throw
 * {@link PresenceError}; on the shared table they may block for up to `busyTimeoutMs`.
 */
export class Presence<D extends Dialect = "v1.18"> {
  /** A private table, in memory. */
  constructor(options?: Options<D>);
  /** The table that all of this user's processes share. */
  static open<D extends Dialect = "v1.18">(options?: OpenOptions<D>): Presence<D>;

  /** Starts or patches the session of `body`'s checkout, or of `key`. */
  report(body: Report<D> | JsonText, options?: ReportOptions & JoinOptions): Reported<D>;
  /** Applies a hook's payload, as `presence hook` does. Null if it concerns no session, or waits in the inbox. */
  hook(
    harness: HookHarness,
    payload: object | JsonText,
    options?: HookOptions,
  ): SessionRecord<D> | null;
  /** Ends a checkout's unkeyed session, or fails with `not_found`. */
  end(body: End | JsonText, options?: JoinOptions): SessionRecord<D>;
  /** Lists the abandoned sessions, and with `apply` ends them. A live process's is never one. */
  prune(options: PruneOptions): Pruning<D>;
  /**
   * Fails with `not_found` or `revision_conflict`. With an `outcome` or `message`, it also corrects
   * a session in history whose outcome nobody has stated.
   */
  endSession(options: EndSessionOptions): SessionRecord<D>;
  get(ref: string): SessionRecord<D> | null;
  snapshot(options?: ViewOptions): Snapshot<D>;
  entries(options?: ViewOptions): Entry<D>[];
  /** What a list shows, most urgent first: the live entries, and failures that nobody has seen. */
  board(options?: ViewOptions): Entry<D>[];
  /** The ended sessions, newest first. */
  history(options?: HistoryOptions): Entry<D>[];
  /** Clears a live or ended session's `failed` or `finished`. Fails with `not_found`. */
  markSeen(ref: string): void;
  /** One line, cut at 256 code points; null or a blank name clears it. Fails with `not_found`. */
  rename(ref: string, name: string | null): void;
  health(): Health;
  /** Ages the table now, and gives the events that this caused. */
  sweep(): SessionEvent<D>[];
  /** The journal's end. */
  cursor(): string;
  /** Follows changes after `cursor`. Without one, or after a gap, `server.hello` comes first. */
  watch(options?: WatchOptions): Watcher<D>;
  watch(cursor: string | null | undefined, options?: WatchOptions): Watcher<D>;
  /** Alerts once for each reason in `on`, `needs_you` by default, starting with those now open. */
  alerts(options?: AlertsOptions): Alerts<D>;
  alerts(on: Attention | readonly Attention[] | undefined, options?: AlertsOptions): Alerts<D>;
  /**
   * The first record that is or becomes one of `until`. Rejects with `timeout`, `session_gone`, or
   * `store_busy` if a lock kept it from looking.
   */
  wait(until: Until | readonly Until[], options?: WaitOptions): Promise<SessionRecord<D>>;
  /** Discovers the checkout of `cwd`, the current folder by default, and reports it. */
  session(options?: SessionOptions): Session<D>;
  session(cwd: string | URL | null | undefined, options?: SessionOptions): Session<D>;
  /** The table's own state and warnings. */
  status(): TableStatus;
  /** Whether a session's checkout has moved. Blocks up to 20 s for git. Fails with `not_found`. */
  drift(ref: string): Drift;

  /** `change` is every event. Listeners run on a later turn and do not keep the process alive. */
  on<E extends keyof Events<D>>(event: E, listener: (value: Events<D>[E]) => void): this;
  once<E extends keyof Events<D>>(event: E, listener: (value: Events<D>[E]) => void): this;
  off<E extends keyof Events<D>>(event: E, listener: (value: Events<D>[E]) => void): this;
  removeAllListeners(event?: keyof Events<D> & string): this;

  /** Keeps the process alive until the table is closed. */
  ref(): this;
  /** Lets the process end even while a wait or a watcher is awaited. */
  unref(): this;
  /**
   * Repeatable. Ends iterations; waits and later calls fail with `closed`. Listeners still hear what
   * came before it, for which it may wait up to `busyTimeoutMs` for the store's lock.
   */
  close(): void;
  [Symbol.dispose](): void;
}

/** The normalized report, or the first fault as a {@link PresenceError}. */
export function validateReport<D extends Dialect = "v1.18">(
  body: unknown,
  options?: { dialect?: D | undefined },
): Report<D>;

/** The normalized end request, or the first fault as a {@link PresenceError}. */
export function validateEnd(body: unknown): End;

/** Every fault in a body's text; the first is the one that validation gives. */
export function diagnose(
  text: JsonText,
  options?: { kind?: "report" | "end" | undefined; dialect?: Dialect | undefined },
): Fault[];

/** The harness, agent, repository and checkout of `cwd`, the current folder by default. */
export function discover(options?: DiscoverOptions): Discovery;
export function discover(
  cwd: string | URL | null | undefined,
  options?: DiscoverOptions,
): Discovery;
