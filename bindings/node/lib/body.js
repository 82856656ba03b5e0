"use strict";
// Turns a body into JSON text for the addon, which alone judges it.
//
// JSON.stringify by itself would change verdicts: it drops functions, writes NaN as null and a
// Date as a string. It also recurses, and copies a body of any size.

const { isUint8Array } = require("node:util").types;
const { isObject } = require("./arguments.js");
const { PresenceError, attempt, describe, hasCode, messageOf } = require("./error.js");
const { MAX_BODY_BYTES } = require("./native.js");

/** @import { Text } from "./addon.js" */

/** Deeper than any valid body. */
const PLAIN_DEPTH = 6;
/** No field takes a number, so one is refused wherever a value that JSON lacks would be. */
const STAND_IN = "0";

/**
 * What is left of `room` after `value`; negative unless it is small and holds only the kinds of
 * value that a valid body does.
 * @param {unknown} value
 * @param {number} room
 * @param {number} depth
 * @returns {number}
 */
function roomAfter(value, room, depth) {
  if (typeof value === "string") return room - value.length - 1;
  if (value === null || typeof value === "boolean") return room - 1;
  if (typeof value !== "object" || depth === 0) return -1;
  const prototype = Object.getPrototypeOf(value);
  let left = room - 1;
  if (prototype === Object.prototype) {
    for (const key in value) {
      const member = /** @type {Record<string, unknown>} */ (value)[key];
      if (member !== undefined) left = roomAfter(member, left - key.length, depth - 1);
      if (left < 0) break;
    }
    return left;
  }
  if (prototype !== Array.prototype || !Array.isArray(value) || "toJSON" in value) return -1;
  for (let at = 0; at < value.length && left >= 0; at++) {
    left = roomAfter(value[at], left, depth - 1);
  }
  return left;
}

/**
 * Cuts what is too large to just over the limit, so that it is refused without being copied.
 * @template {Text} T
 * @param {T} text
 * @returns {T}
 */
function clip(text) {
  const end = MAX_BODY_BYTES + 1;
  if (text.length <= end) return text;
  return /** @type {T} */ (typeof text === "string" ? text.slice(0, end) : text.subarray(0, end));
}

/**
 * An array's items, or an object's own members that are not undefined.
 * @param {unknown[] | Record<string, unknown>} container
 * @returns {Generator<[string | number, unknown], void>}
 */
function* membersOf(container) {
  if (Array.isArray(container)) return yield* container.entries();
  for (const key of Object.keys(container)) {
    const member = container[key];
    if (member !== undefined) yield [key, member];
  }
}

/**
 * Writes any value without recursion, stopping once it is over the limit.
 * @param {unknown} root
 * @returns {{text: string, foreign: Map<string | null, string>}} `foreign` describes, by field,
 *   the values that were replaced.
 */
function writeCarefully(root) {
  /** @type {{container: object, members: ReturnType<typeof membersOf>, key?: string | number}[]} */
  const open = [];
  const enclosing = new Set();
  /** @type {Map<string | null, string>} */
  const foreign = new Map();
  const field = () => (open.length ? open.map(({ key }) => key).join(".") : null);

  /** @param {unknown} value */
  function begin(value) {
    if (typeof value === "string") return JSON.stringify(clip(value));
    if (value === null || typeof value === "boolean" || Number.isFinite(value)) return `${value}`;
    if (!Array.isArray(value) && !isObject(value)) {
      if (open.length < PLAIN_DEPTH) foreign.set(field(), describe(value));
      return STAND_IN;
    }
    if (enclosing.has(value)) {
      throw new PresenceError("invalid_json", "the body is circular: it contains itself");
    }
    enclosing.add(value);
    open.push({ container: value, members: membersOf(value) });
    return Array.isArray(value) ? "[" : "{";
  }

  let text = begin(root);
  for (let top = open.at(-1); top && text.length <= MAX_BODY_BYTES; top = open.at(-1)) {
    const next = top.members.next();
    if (next.done) {
      text += Array.isArray(top.container) ? "]" : "}";
      enclosing.delete(top.container);
      open.pop();
      continue;
    }
    const [key, member] = next.value;
    if (top.key !== undefined) text += ",";
    if (typeof key === "string") text += `${JSON.stringify(clip(key))}:`;
    top.key = typeof key === "string" ? clip(key) : key;
    text += begin(member);
  }
  return { text, foreign };
}

/**
 * @param {unknown} value
 * @returns {{text: string, foreign?: Map<string | null, string>}}
 */
function write(value) {
  try {
    const plain = roomAfter(value, MAX_BODY_BYTES, PLAIN_DEPTH) >= 0;
    return plain ? { text: JSON.stringify(value) } : writeCarefully(value);
  } catch (cause) {
    if (cause instanceof PresenceError) throw cause;
    const message = `the body cannot be read: ${messageOf(cause)}`;
    throw new PresenceError("invalid_json", message, { cause });
  }
}

/**
 * Gives a value to the addon. A string is a value here, not JSON text.
 * @template T
 * @param {unknown} value
 * @param {(text: string) => T} call
 * @returns {T}
 */
function sendValue(value, call) {
  const { text, foreign } = write(value);
  try {
    return attempt(() => call(text));
  } catch (error) {
    if (!hasCode(error, "invalid_field") || !foreign?.has(error.field)) throw error;
    const { code, field } = error;
    const message = `${field ?? "the body"} is ${foreign.get(field)}, which JSON cannot hold`;
    throw new PresenceError(code, message, { field });
  }
}

/**
 * @param {unknown} body
 * @returns {body is Text}
 */
function isText(body) {
  return typeof body === "string" || isUint8Array(body);
}

/**
 * Gives an object or JSON text to the addon and parses the answer.
 * @template T
 * @param {unknown} body
 * @param {(text: Text) => string} call
 * @returns {T}
 */
function sendBody(body, call) {
  return JSON.parse(isText(body) ? attempt(() => call(clip(body))) : sendValue(body, call));
}

/**
 * A hook's payload as JSON text. It may be far larger than a body: the addon skips what is.
 * @param {unknown} payload
 * @returns {Text}
 */
function payloadText(payload) {
  if (isText(payload)) return payload;
  if (!isObject(payload)) {
    const message = `the payload must be an object or JSON text, not ${describe(payload)}`;
    throw new PresenceError("invalid_json", message, { field: "payload" });
  }
  try {
    return JSON.stringify(payload) ?? "null";
  } catch (cause) {
    const message = `the payload cannot be written as JSON: ${messageOf(cause)}`;
    throw new PresenceError("invalid_json", message, { field: "payload", cause });
  }
}

module.exports = { clip, isText, payloadText, sendBody, sendValue };
