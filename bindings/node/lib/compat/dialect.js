"use strict";

const { ask } = require("../error.js");
const native = require("../native.js");
const { openSessionTable } = require("./shared-table.js");
const { createSessionTable } = require("./table.js");
const { verdict } = require("./validate.js");

/** @import { Dialect } from "../documents.js" */
/** @import { SessionTableOptions } from "./common.js" */

/**
 * The exports that differ between the dialects, in value or in name.
 * @param {Dialect} dialect
 */
function inDialect(dialect) {
  /** @type {{maxNeeds: number}} */
  const { maxNeeds } = ask(native.constants);
  return {
    maxNeeds,
    SESSION_EVENTS: native.sessionEvents(dialect),
    /** @param {SessionTableOptions} options */
    createSessionTable: (options) => createSessionTable(dialect, options),
    /** @param {unknown} [options] */
    openSessionTable: (options) => openSessionTable(dialect, options),
    /** @param {unknown} input */
    validateReport: (input) => verdict(input, (text) => native.validateReport(text, dialect)),
  };
}

module.exports = { inDialect };
