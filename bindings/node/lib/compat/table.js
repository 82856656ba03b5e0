"use strict";
// arcane-cli's session table: a private table that only `sweep` ages, with synchronous listeners.

const check = require("../arguments.js");
const { hasCode } = require("../error.js");
const { Presence } = require("../presence.js");
const { endedOrNull, getOrNull } = require("./lookups.js");

/** @import { Dialect, Options, SessionEvent } from "../index.js" */
/** @import { SessionListener, SessionTable, SessionTableOptions } from "./table-types.js" */

const NO_LIMIT = Number.MAX_SAFE_INTEGER;

/**
 * @param {Dialect} dialect
 * @param {SessionTableOptions} options
 * @returns {SessionTable<"v1.18">}
 */
function createSessionTable(dialect, options) {
  check.object(options, "options");
  const { staleAfterMs, expireAfterMs } = options;
  const now = check.callable(options.now ?? Date.now, "now");
  check.callable(options.mint, "mint");
  /** @type {Set<SessionListener<"v1.18">>} */
  const listeners = new Set();
  // arcane-cli reads its clock only to change the table, and a clock that steps would show more.
  let changing = false;
  const table = new Presence(
    /** @type {Options} */ ({
      dialect,
      clock: () => (changing ? now() : 0),
      mint: () => options.mint(),
      staleAfterMs,
      expireAfterMs,
      maxSessions: NO_LIMIT,
      autoSweep: false,
    }),
  );

  /**
   * @template T
   * @param {() => T} call
   */
  function change(call) {
    const before = changing;
    changing = true;
    try {
      return call();
    } catch (error) {
      // What `now` or `mint` throws reaches the caller as it is.
      throw hasCode(error, "invalid_argument") && "cause" in error ? error.cause : error;
    } finally {
      changing = before;
    }
  }

  /** @param {SessionEvent} event */
  function emit(event) {
    for (const listener of listeners) listener(structuredClone(event));
  }

  return {
    report(body) {
      const result = change(() => table.report(body));
      emit({ event: result.event, data: result.record });
      return result;
    },
    end(path) {
      const record = endedOrNull(() => change(() => table.end({ checkout: { path } })));
      if (record) emit({ event: "session.ended", data: record });
      return record;
    },
    get: (ref) => getOrNull(table, ref),
    snapshot: () => table.snapshot().sessions,
    count: () => table.health().sessions,
    sweep() {
      const events = change(() => table.sweep());
      for (const event of events) emit(event);
      return events;
    },
    listen(listener) {
      listeners.add(check.callable(listener, "listener"));
      return () => void listeners.delete(listener);
    },
  };
}

module.exports = { createSessionTable };
