"use strict";
// The Presence class.

const check = require("./arguments.js");
const { payloadText, sendBody } = require("./body.js");
const { ChangeEmitter } = require("./emitter.js");
const { ask, attempt } = require("./error.js");
const { Poller } = require("./poller.js");
const { unflatten } = require("./flat.js");
const { Handle } = require("./handle.js");
const { PARTING, Session } = require("./session.js");
const { Watcher } = require("./watcher.js");

/** @import * as api from "./index.js" */

const END = { join: check.boolean };
const REPORT = { key: check.string, pid: check.pid, ...END };
const HOOK = { event: check.string, pid: check.pid };
const PRUNE = { staleForMs: check.whole, apply: check.boolean };
const END_SESSION = {
  session: check.string,
  key: check.string,
  ifRevision: check.whole,
  ...PARTING,
};
const VIEW = { redact: check.boolean };
const WATCH = { ...VIEW, signal: check.signal };
const HISTORY = { ...VIEW, since: check.time };
const ALERTS = { ...WATCH, settleMs: check.whole };
const WAIT = {
  session: check.string,
  key: check.string,
  checkout: check.path,
  after: check.string,
  timeoutMs: check.duration,
  signal: check.signal,
};

/** @implements {api.Presence} */
class Presence extends ChangeEmitter {
  #handle;

  /** @param {api.Options | Handle} [options] */
  constructor(options) {
    const handle = options instanceof Handle ? options : new Handle(false, options);
    super(handle);
    this.#handle = handle;
  }

  /** @param {api.OpenOptions} [options] */
  static open(options) {
    return new Presence(new Handle(true, options));
  }

  /** @type {api.Presence["report"]} */
  report(body, options) {
    const { key, pid, join } = check.options(options, REPORT);
    return unflatten(sendBody(body, (text) => this.#handle.use().report(text, key, pid, join)));
  }

  /** @type {api.Presence["hook"]} */
  hook(harness, payload, options) {
    const { event, pid } = check.options(options, HOOK);
    const [name, text] = [check.string(harness, "harness"), payloadText(payload)];
    return ask(() => this.#handle.use().hook(name, text, event, pid));
  }

  /** @type {api.Presence["end"]} */
  end(body, options) {
    // As a callback of `forEach` it is given an index, which has always been harmless.
    const { join } = check.options(typeof options === "number" ? undefined : options, END);
    return sendBody(body, (text) => this.#handle.use().end(text, join));
  }

  /** @type {api.Presence["prune"]} */
  prune(options) {
    const { staleForMs, apply = false } = check.options(options, PRUNE);
    return ask(() => this.#handle.use().prune(check.whole(staleForMs, "staleForMs"), apply));
  }

  /** @type {api.Presence["endSession"]} */
  endSession(options) {
    const { session, key, ifRevision, outcome, message } = check.options(options, END_SESSION);
    return ask(() => this.#handle.use().endSession(session, key, ifRevision, outcome, message));
  }

  /** @type {api.Presence["get"]} */
  get(ref) {
    return ask(() => this.#handle.use().get(check.string(ref, "ref")));
  }

  /** @type {api.Presence["snapshot"]} */
  snapshot(options) {
    const { redact = false } = check.options(options, VIEW);
    return ask(() => this.#handle.use().snapshot(redact));
  }

  /** @type {api.Presence["entries"]} */
  entries(options) {
    const { redact = false } = check.options(options, VIEW);
    return ask(() => this.#handle.use().entries(redact));
  }

  /** @type {api.Presence["board"]} */
  board(options) {
    const { redact = false } = check.options(options, VIEW);
    return ask(() => this.#handle.use().board(redact));
  }

  /** @type {api.Presence["history"]} */
  history(options) {
    const { since, redact = false } = check.options(options, HISTORY);
    return ask(() => this.#handle.use().history(since, redact));
  }

  /** @type {api.Presence["markSeen"]} */
  markSeen(ref) {
    attempt(() => this.#handle.use().markSeen(check.string(ref, "ref")));
  }

  /** @type {api.Presence["rename"]} */
  rename(ref, name) {
    // Only null clears it, so that a forgotten argument does not.
    const text = name === null ? undefined : check.shortString(name, "name");
    attempt(() => this.#handle.use().rename(check.string(ref, "ref"), text));
  }

  /** @type {api.Presence["health"]} */
  health() {
    return ask(() => this.#handle.use().health());
  }

  /** @type {api.Presence["sweep"]} */
  sweep() {
    return ask(() => this.#handle.use().sweep());
  }

  cursor() {
    return attempt(() => this.#handle.use().cursor());
  }

  /**
   * @param {unknown} [first]
   * @param {unknown} [rest]
   * @returns {api.Watcher}
   */
  watch(first, rest) {
    const [position, options] = check.shift(first, rest);
    const cursor = check.optional(check.string, position, "cursor");
    const { redact = false, signal } = check.options(options, WATCH);
    return new Watcher(new Poller(this.#handle, (table) => table.watch(cursor, redact), signal));
  }

  /**
   * @param {unknown} [first]
   * @param {unknown} [rest]
   * @returns {api.Alerts}
   */
  alerts(first, rest) {
    const [kinds, options] = check.shift(first, rest);
    const on = check.optional(check.oneOrMore, kinds, "on") ?? ["needs_you"];
    const { settleMs = 2000, redact = false, signal } = check.options(options, ALERTS);
    return new Watcher(
      new Poller(this.#handle, (table) => table.alerts(on, settleMs, redact), signal),
    );
  }

  /** @type {api.Presence["wait"]} */
  async wait(until, options) {
    const names = check.oneOrMore(until, "until");
    const { signal, ...target } = check.options(options, WAIT);
    /** @type {Poller<api.SessionRecord>} */
    const poller = new Poller(this.#handle, (table) => table.wait(names, target), signal);
    try {
      return await poller.next();
    } finally {
      poller.close();
    }
  }

  /**
   * @param {unknown} [first]
   * @param {unknown} [rest]
   */
  session(first, rest) {
    const [cwd, options] = check.shift(first, rest);
    return new Session(this.#handle, cwd, options);
  }

  /** @type {api.Presence["status"]} */
  status() {
    return ask(() => this.#handle.use().status());
  }

  /** @type {api.Presence["drift"]} */
  drift(ref) {
    return ask(() => this.#handle.use().drift(check.string(ref, "ref")));
  }

  ref() {
    this.#handle.keepAlive.force(true);
    return this;
  }

  unref() {
    this.#handle.keepAlive.force(false);
    return this;
  }

  close() {
    this.#handle.close();
  }

  [Symbol.dispose]() {
    this.close();
  }
}

module.exports = { Presence };
