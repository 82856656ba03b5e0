"use strict";
// The calls that need no table.

const check = require("./arguments.js");
const { clip, isText, sendBody } = require("./body.js");
const { ask, attempt, badArgument, describe } = require("./error.js");
const native = require("./native.js");

/** @import * as api from "./index.js" */

/** @type {typeof api.validateReport} */
function validateReport(body, options) {
  const { dialect } = check.options(options, { dialect: check.string });
  return sendBody(body, (text) => native.validateReport(text, dialect));
}

/** @type {typeof api.validateEnd} */
function validateEnd(body) {
  return sendBody(body, native.validateEnd);
}

/** @type {typeof api.diagnose} */
function diagnose(text, options) {
  if (!isText(text)) throw badArgument("text", `must be a string or bytes, not ${describe(text)}`);
  const { kind, dialect } = check.options(options, { kind: check.string, dialect: check.string });
  return ask(() => native.diagnose(clip(text), kind ?? "report", dialect));
}

/**
 * @param {unknown} [first]
 * @param {unknown} [rest]
 * @returns {api.Discovery}
 */
function discover(first, rest) {
  const [folder, options] = check.shift(first, rest);
  const cwd = check.optional(check.path, folder, "cwd") ?? ".";
  const { harness, agent } = check.options(options, { harness: check.string, agent: check.string });
  /** @type {api.Discovery} */
  const found = ask(() => native.discover(cwd, harness, agent));
  warnIfUnmatched(cwd, agent);
  return found;
}

/**
 * @param {string} cwd
 * @param {string | undefined} agent
 */
function warnIfUnmatched(cwd, agent) {
  const warning = agent === undefined ? null : attempt(() => native.unmatchedAgent(cwd, agent));
  if (warning) process.emitWarning(warning, "PresenceWarning");
}

module.exports = { diagnose, discover, validateEnd, validateReport, warnIfUnmatched };
