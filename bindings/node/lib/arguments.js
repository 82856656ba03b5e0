"use strict";
// Checks the JavaScript type of each argument. Which values are allowed is the addon's business.

const { fileURLToPath } = require("node:url");
const { isDate } = require("node:util").types;
const { badArgument, describe, messageOf } = require("./error.js");
const { MAX_BODY_BYTES } = require("./native.js");

/**
 * @template T
 * @typedef {(value: unknown, name: string) => T} Check
 */

/**
 * @template T
 * @param {string} wanted
 * @param {(value: unknown) => boolean} accepts
 * @returns {Check<T>}
 */
function kind(wanted, accepts) {
  return (value, name) => {
    if (!accepts(value)) throw badArgument(name, `must be ${wanted}, not ${describe(value)}`);
    return /** @type {T} */ (value);
  };
}

/**
 * @param {number} most
 * @returns {Check<number>}
 */
function wholeUpTo(most) {
  return kind(
    `a whole number from 0 to ${most}`,
    (value) => typeof value === "number" && Number.isInteger(value) && value >= 0 && value <= most,
  );
}

/** @type {Check<string>} */
const anyString = kind("a string", (value) => typeof value === "string");
/** @type {Check<boolean>} */
const boolean = kind("true or false", (value) => typeof value === "boolean");
/** @type {Check<(...values: unknown[]) => unknown>} */
const callable = kind("a function", (value) => typeof value === "function");
/** @type {Check<number>} */
const duration = kind("a number, 0 or more", (value) => typeof value === "number" && value >= 0);
/** @type {Check<AbortSignal>} */
const signal = kind("an AbortSignal", (value) => {
  const { aborted, addEventListener } = Object(value);
  return typeof aborted === "boolean" && typeof addEventListener === "function";
});
/** @type {Check<Record<string, unknown>>} */
const object = kind("an object", isObject);
const whole = wholeUpTo(Number.MAX_SAFE_INTEGER);
const pid = wholeUpTo(2 ** 31 - 1);

/**
 * Whether this is an object with fields, rather than an array, a Map, a Date or the like.
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
function isObject(value) {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/** @type {Check<string>} */
function shortString(value, name) {
  const text = anyString(value, name);
  // Refused here, so that a huge string is never copied.
  if (text.length > MAX_BODY_BYTES) throw badArgument(name, "is too long");
  return text;
}

/** @type {Check<string>} */
function string(value, name) {
  const text = shortString(value, name);
  // Unlike a body's text, an id is not mended: two different ones would become the same.
  if (!text.isWellFormed()) throw badArgument(name, "must not contain a lone surrogate");
  return text;
}

/** @type {Check<string[]>} */
function oneOrMore(value, name) {
  return Array.from(Array.isArray(value) ? value : [value], (item) => string(item, name));
}

/** @type {Check<number>} */
const millis = kind("a valid Date, epoch milliseconds or a document's time", Number.isFinite);

/** @type {Check<number | string>} */
function time(value, name) {
  if (typeof value === "string") return shortString(value, name);
  return millis(isDate(value) ? value.getTime() : value, name);
}

/** @type {Check<string>} */
function path(value, name) {
  // A lone surrogate becomes U+FFFD, so that it names the same file as it does for `node:fs`.
  if (!(value instanceof URL)) return shortString(value, name);
  try {
    return fileURLToPath(value);
  } catch (cause) {
    throw badArgument(name, `must be a path or a file: URL: ${messageOf(cause)}`, { cause });
  }
}

/**
 * Null and undefined both mean that an argument was left out.
 * @template T
 * @param {Check<T>} check
 * @param {unknown} value
 * @param {string} name
 */
function optional(check, value, name) {
  return value === undefined || value === null ? undefined : check(value, name);
}

/**
 * @param {string} name
 * @param {string[]} known
 */
function unknownOption(name, known) {
  const fold = (/** @type {string} */ text) => text.toLowerCase().replace(/_|ms$/g, "");
  const near = known.find((option) => fold(option) === fold(name));
  const hint = near ? `did you mean ${near}?` : `the options are ${known.join(", ")}`;
  return badArgument(name, `is not an option; ${hint}`);
}

/**
 * Reads an options object once, refusing names that `checks` lacks.
 * @template {Record<string, Check<unknown>>} Checks
 * @param {unknown} given
 * @param {Checks} checks
 * @returns {{[Name in keyof Checks]?: ReturnType<Checks[Name]>}}
 */
function options(given, checks) {
  const values = optional(object, given, "options");
  /** @type {Record<string, unknown>} */
  const checked = {};
  if (values) {
    const known = Object.keys(checks);
    for (const name of Object.keys(values)) {
      if (!known.includes(name) && values[name] !== undefined) throw unknownOption(name, known);
    }
    for (const name of known) checked[name] = optional(checks[name], values[name], name);
  }
  return /** @type {{[Name in keyof Checks]?: ReturnType<Checks[Name]>}} */ (checked);
}

/**
 * Lets the options stand first when the optional argument before them is left out.
 * @param {unknown} first
 * @param {unknown} rest
 */
function shift(first, rest) {
  return rest === undefined && isObject(first) ? [undefined, first] : [first, rest];
}

module.exports = {
  anyString,
  boolean,
  callable,
  duration,
  isObject,
  object,
  oneOrMore,
  optional,
  options,
  path,
  pid,
  shift,
  shortString,
  signal,
  string,
  time,
  whole,
};
