"use strict";
// PresenceError, and the addon's errors turned into one.

/** @import * as api from "./index.js" */

/** @implements {api.PresenceError} */
class PresenceError extends Error {
  /**
   * @param {api.ErrorCode} code
   * @param {string} message
   * @param {{field?: string | null, cause?: unknown}} [options]
   */
  constructor(code, message, options = {}) {
    super(message, options);
    /** @readonly */
    this.code = code;
    /** @readonly */
    this.field = options.field ?? null;
  }

  /** @returns {api.ErrorDocument} */
  toJSON() {
    const { code, field, message } = this;
    return { error: field === null ? { code, message } : { code, field, message } };
  }
}
PresenceError.prototype.name = "PresenceError";

/**
 * @param {string} name
 * @param {string} problem
 * @param {{cause?: unknown}} [options]
 */
function badArgument(name, problem, options) {
  return new PresenceError("invalid_argument", `${name} ${problem}`, { field: name, ...options });
}

/**
 * Why a clock or minter just failed. The addon can only say which one did.
 * @type {PresenceError | undefined}
 */
let callbackFailure;

/** @param {PresenceError} error */
function noteCallbackFailure(error) {
  callbackFailure = error;
}

/** @param {unknown} thrown */
function translate(thrown) {
  if (thrown instanceof PresenceError) return thrown;
  const text = messageOf(thrown);
  if (!text.startsWith('{"error":')) return new PresenceError("internal", text, { cause: thrown });
  /** @type {api.ErrorDocument} */
  const { error } = JSON.parse(text);
  const noted = callbackFailure;
  callbackFailure = undefined;
  if (noted && noted.field === error.field) return noted;
  const { code, field, message } = error;
  if (code !== "invalid_argument" || !field) return new PresenceError(code, message, { field });
  // The addon names an option as Rust spells it.
  const option = field.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
  return new PresenceError(code, message.replace(field, option), { field: option });
}

/**
 * Calls the addon, so that whatever goes wrong is a PresenceError.
 * @template T
 * @param {() => T} call
 * @returns {T}
 */
function attempt(call) {
  try {
    return call();
  } catch (thrown) {
    throw translate(thrown);
  }
}

/**
 * Calls the addon and parses its JSON text.
 * @template T
 * @param {() => string} call
 * @returns {T}
 */
function ask(call) {
  return JSON.parse(attempt(call));
}

/**
 * @param {unknown} error
 * @param {api.ErrorCode} code
 * @returns {error is PresenceError}
 */
function hasCode(error, code) {
  return error instanceof PresenceError && error.code === code;
}

/**
 * Whether the store is at fault, so that the same call may work later.
 * @param {unknown} error
 * @returns {error is Error}
 */
function isStoreError(error) {
  if (!(error instanceof PresenceError)) return false;
  return error.code.startsWith("store_") || (error.code === "not_found" && error.field === "store");
}

/**
 * Names a value's kind without running any of its code or quoting its text.
 * @param {unknown} value
 */
function describe(value) {
  if (value === null || value === undefined || typeof value === "number") return String(value);
  if (typeof value === "bigint") return "a BigInt";
  if (typeof value !== "object") return `a ${typeof value}`;
  if (Array.isArray(value)) return "an array";
  const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return tag === "Object" ? "an object" : `${/^[AEIO]/.test(tag) ? "an" : "a"} ${tag}`;
}

/** @param {unknown} thrown */
function messageOf(thrown) {
  const message = typeof thrown === "string" ? thrown : Object(thrown).message;
  return typeof message === "string" ? message : describe(thrown);
}

module.exports = {
  PresenceError,
  ask,
  attempt,
  badArgument,
  describe,
  hasCode,
  isStoreError,
  messageOf,
  noteCallbackFailure,
};
