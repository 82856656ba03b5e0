"use strict";
// The Session class.

const check = require("./arguments.js");
const { sendValue } = require("./body.js");
const { ask, hasCode } = require("./error.js");
const { warnIfUnmatched } = require("./functions.js");

/** @import * as api from "./index.js" */
/** @import { Handle } from "./handle.js" */

const IDENTITY = {
  key: check.string,
  pid: check.pid,
  heartbeat: check.boolean,
  harness: check.string,
  agent: check.string,
  name: check.shortString,
  parent: check.string,
};
const PARTING = { outcome: check.string, message: check.shortString };
/** The addon checks the fields of an update, as it does a body. */
const unchecked = () => undefined;
const UPDATE = {
  status: unchecked,
  task: unchecked,
  spell: unchecked,
  message: unchecked,
  needs: unchecked,
};

/**
 * A bound `end` may be a listener, and is then given an exit code, a signal's name or an event.
 * Any other string is taken, to be refused, so that `end("failed")` never passes for a success.
 * @param {unknown} value
 */
function meantAsOptions(value) {
  return typeof value === "string" ? !value.startsWith("SIG") : check.isObject(value);
}

/** @implements {api.Session} */
class Session {
  #handle;
  #native;

  /**
   * @param {Handle} handle
   * @param {unknown} folder
   * @param {unknown} given
   */
  constructor(handle, folder, given) {
    const cwd = check.optional(check.path, folder, "cwd");
    const identity = { ...check.options(given, { ...IDENTITY, ...UPDATE }), cwd };
    const { status, task, spell, message, needs } = Object(given);
    this.#handle = handle;
    this.#native = sendValue({ status, task, spell, message, needs }, (update) =>
      handle.use().session(identity, update),
    );
    /** @readonly */
    this.ref = this.#native.reference();
    /** @readonly */
    this.key = this.#native.key();
    warnIfUnmatched(cwd ?? ".", identity.agent);
  }

  #use() {
    this.#handle.use();
    return this.#native;
  }

  /**
   * @param {api.Update} [update]
   * @returns {api.SessionRecord}
   */
  update(update) {
    const fields = check.optional(check.object, update, "update") ?? {};
    return JSON.parse(sendValue(fields, (text) => this.#use().update(text)));
  }

  /** @returns {api.SessionRecord | null} */
  beat() {
    return ask(() => this.#use().beat());
  }

  /**
   * @param {api.OutcomeOptions} [options]
   * @returns {api.SessionRecord | null}
   */
  end(options) {
    const { outcome, message } = check.options(meantAsOptions(options) ? options : null, PARTING);
    return ask(() => this.#use().end(outcome, message));
  }

  [Symbol.dispose]() {
    try {
      ask(() => this.#use().letGo());
    } catch (error) {
      if (!hasCode(error, "closed")) throw error;
    }
  }
}

module.exports = { PARTING, Session };
