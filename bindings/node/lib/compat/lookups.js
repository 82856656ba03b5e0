"use strict";
// The lookups of arcane-cli's table, which give null for anything that names no session.

const { hasCode, isStoreError } = require("../error.js");
const { MAX_BODY_BYTES } = require("../native.js");

/** @import { Presence, SessionRecord } from "../index.js" */

// No session has a path that a report could not carry.
const MISSES = /** @type {const} */ (["not_found", "invalid_field", "missing_field", "too_large"]);

/** @param {() => SessionRecord} end */
function endedOrNull(end) {
  try {
    return end();
  } catch (error) {
    if (!isStoreError(error) && MISSES.some((code) => hasCode(error, code))) return null;
    throw error;
  }
}

/**
 * @param {Pick<Presence, "get">} table
 * @param {unknown} ref
 */
function getOrNull(table, ref) {
  const possible = typeof ref === "string" && ref.length <= MAX_BODY_BYTES && ref.isWellFormed();
  return possible ? table.get(ref) : null;
}

module.exports = { endedOrNull, getOrNull };
