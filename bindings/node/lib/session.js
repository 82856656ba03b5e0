"use strict";
// The Session class.

const check = require("./arguments.js");
const { sendValue } = require("./body.js");
const { ask, hasCode } = require("./error.js");

/** @import * as api from "./index.js" */
/** @import { Handle } from "./handle.js" */

const IDENTITY = {
  key: check.string,
  pid: check.pid,
  heartbeat: check.boolean,
  harness: check.string,
  agent: check.string,
};
/** The addon checks the fields of an update, as it does a body. */
const unchecked = () => undefined;
const UPDATE = {
  status: unchecked,
  task: unchecked,
  spell: unchecked,
  message: unchecked,
  needs: unchecked,
};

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

  /** @returns {api.SessionRecord | null} */
  end() {
    return ask(() => this.#use().end());
  }

  [Symbol.dispose]() {
    try {
      this.end();
    } catch (error) {
      if (!hasCode(error, "closed")) throw error;
    }
  }
}

module.exports = { Session };
