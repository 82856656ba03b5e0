"use strict";

const { inDialect } = require("./dialect.js");

const { SESSION_EVENTS, createSessionTable, maxNeeds, openSessionTable, validateReport } =
  inDialect("v1.18");

module.exports = {
  ...require("./common.js"),
  ...require("./refs.js"),
  MAX_NEEDS_YOU: maxNeeds,
  SESSION_EVENTS,
  createSessionTable,
  openSessionTable,
  validateReport,
};
