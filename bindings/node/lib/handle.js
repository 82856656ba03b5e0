"use strict";
// One open table, as its watchers and sessions share it.

const check = require("./arguments.js");
const { guard } = require("./callback.js");
const { attempt } = require("./error.js");
const { KeepAlive } = require("./keep-alive.js");
const native = require("./native.js");

const PRIVATE_OPTIONS = {
  dialect: check.string,
  clock: check.callable,
  mint: check.callable,
  staleAfterMs: check.whole,
  expireAfterMs: check.whole,
  maxSessions: check.whole,
  autoSweep: check.boolean,
  evidence: check.boolean,
  busyTimeoutMs: check.whole,
  historyMs: check.whole,
};
const SHARED_OPTIONS = { ...PRIVATE_OPTIONS, store: check.path, create: check.boolean };

/** What a table shares with its watchers and sessions. Holding it keeps the table usable. */
class Handle {
  keepAlive = new KeepAlive();
  /**
   * What to do when the table closes.
   * @type {Set<() => void>}
   */
  closers = new Set();
  /**
   * Set while there are listeners, who must hear of a change even if the process is about to end.
   * @type {(() => void) | undefined}
   */
  afterCall;
  /**
   * Set likewise: it gives them their changes now, and not on a later turn.
   * @type {(() => void) | undefined}
   */
  deliver;

  /**
   * @param {boolean} shared
   * @param {unknown} given
   */
  constructor(shared, given) {
    const options = check.options(given, shared ? SHARED_OPTIONS : PRIVATE_OPTIONS);
    /** The only strong references to the clock and the minter. */
    this.options = options;
    const clock = guard("clock", "number", options.clock);
    const mint = guard("mint", "string", options.mint);
    this.table = attempt(() => new native.NativeTable(shared, { ...options, clock, mint }));
  }

  /** The addon's table, for a call that may change it; any call may, by ageing it. */
  use() {
    this.afterCall?.();
    return this.table;
  }

  close() {
    for (const closer of [...this.closers]) closer();
    this.closers.clear();
    this.keepAlive.release();
    attempt(() => this.table.close());
  }
}

exports.Handle = Handle;
