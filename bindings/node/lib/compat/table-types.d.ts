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
