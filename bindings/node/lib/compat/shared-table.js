"use strict";
// arcane-cli's session table over the shared one.

const { isDeepStrictEqual } = require("node:util");
const check = require("../arguments.js");
const { sendBody } = require("../body.js");
const { isStoreError } = require("../error.js");
const { unflatten } = require("../flat.js");
const { Handle } = require("../handle.js");
const { Presence } = require("../presence.js");
const { endedOrNull, getOrNull } = require("./lookups.js");

/** @import { Change, Dialect, SessionEvent, SessionRecord } from "../index.js" */
/** @import { SessionListener, SharedSessionTable } from "./table-types.js" */

const OPTIONS = { store: check.path, create: check.boolean };

/**
 * The events that lead from one table to another, since arcane-cli's listeners know no hello.
 * @param {Map<string, SessionRecord>} before
 * @param {SessionRecord[]} after
 * @returns {SessionEvent[]}
 */
function eventsBetween(before, after) {
  const remaining = new Set(after.map((record) => record.session));
  const gone = [...before.values()].filter((record) => !remaining.has(record.session));
  const changed = after.filter((record) => !isDeepStrictEqual(record, before.get(record.session)));
  /** @type {(event: SessionEvent["event"], data: SessionRecord) => SessionEvent} */
  const event = (event, data) => ({ event, data });
  return [
    ...gone.map((record) => event("session.expired", { ...record, stale: true })),
    ...changed.map((it) =>
      event(before.has(it.session) ? "session.updated" : "session.started", it),
    ),
  ];
}

/**
 * @param {Dialect} dialect
 * @param {unknown} options
 * @returns {SharedSessionTable<"v1.18">}
 */
function openSessionTable(dialect, options) {
  const handle = new Handle(true, { ...check.options(options, OPTIONS), dialect });
  const table = new Presence(handle);
  /** @type {Set<SessionListener<"v1.18">>} */
  const listeners = new Set();
  /**
   * The table as listeners know it.
   * @type {Map<string, SessionRecord>}
   */
  const known = new Map();

  /** @param {Change} change */
  function hear(change) {
    const events =
      change.event === "server.hello" ? eventsBetween(known, change.data.sessions) : [change];
    for (const { event, data } of events) {
      if (event === "session.ended" || event === "session.expired") known.delete(data.session);
      else known.set(data.session, data);
    }
    for (const { event, data } of events) {
      for (const listener of listeners) listener({ event, data: structuredClone(data) });
    }
  }

  /**
   * Listeners hear of a change before its call returns, as in arcane-cli.
   * @template T
   * @param {T} result
   */
  function delivered(result) {
    handle.deliver?.();
    return result;
  }

  return {
    report: (body) =>
      delivered(unflatten(sendBody(body, (text) => handle.use().relayReport(text)))),
    end(path) {
      const end = () => sendBody({ checkout: { path } }, (text) => handle.use().relayEnd(text));
      return delivered(endedOrNull(end));
    },
    get: (ref) => getOrNull(table, ref),
    snapshot: () => table.snapshot().sessions,
    count: () => table.health().sessions,
    sweep() {
      /** @type {SessionEvent[]} */
      let events = [];
      try {
        events = table.sweep();
      } catch (error) {
        // arcane-cli sweeps on a timer, where a throw ends the process. Any later call ages too.
        if (!isStoreError(error)) throw error;
      }
      return delivered(events);
    },
    listen(listener) {
      check.callable(listener, "listener");
      if (!listeners.size) {
        table.on("change", hear);
        // Nobody hears what happened until now.
        handle.deliver?.();
      }
      listeners.add(listener);
      return () => {
        if (listeners.delete(listener) && !listeners.size) table.off("change", hear);
      };
    },
    close: () => table.close(),
    [Symbol.dispose]: () => table.close(),
  };
}

module.exports = { openSessionTable };
