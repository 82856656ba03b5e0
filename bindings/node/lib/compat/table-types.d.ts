/// <reference lib="esnext.disposable" preserve="true" />
import type { Dialect, Report, Reported, SessionEvent, SessionRecord } from "../documents.js";

export interface SessionTableOptions {
  /** Gives a new session's ref, as `mintSessionRef` does. */
  mint: () => string;
  /** Gives epoch milliseconds; `Date.now` by default. */
  now?: () => number;
  staleAfterMs?: number;
  expireAfterMs?: number;
}

export type SessionListener<D extends Dialect> = (event: SessionEvent<D>) => void;

/** Every record that a table gives out is a copy. */
export interface SessionTable<D extends Dialect> {
  /** Throws a PresenceError on an invalid body. */
  report(body: Report<D>): Reported<D>;
  end(checkoutPath: string): SessionRecord<D> | null;
  get(session: string): SessionRecord<D> | null;
  snapshot(): SessionRecord<D>[];
  count(): number;
  /** Nothing else ages the table. */
  sweep(): SessionEvent<D>[];
  /** Listeners run inside the call that caused the event. Gives a function that removes this one. */
  listen(listener: SessionListener<D>): () => void;
}

export interface OpenTableOptions {
  /** The folder; else `$ARCANE_PRESENCE_STORE`, else `~/.arcane/presence`. */
  store?: string | URL | undefined;
  /** If false, a missing store is `not_found`, now or at a later call, and nothing is written. */
  create?: boolean | undefined;
}

/**
 * Every call ages it, and listeners also hear other processes' changes, on a later turn. A call may
 * block for the store's lock, and throws a PresenceError if the store cannot be used.
 */
export interface SharedSessionTable<D extends Dialect> extends SessionTable<D> {
  /** Releases the store. Sessions stay. It may be repeated. */
  close(): void;
  [Symbol.dispose](): void;
}
