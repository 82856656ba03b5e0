"use strict";

const { inDialect } = require("./dialect.js");

const { SESSION_EVENTS, createSessionTable, maxNeeds, openSessionTable, validateReport } =
  inDialect("v1.23");
const LEGACY_REQUIRED_ACTIONS_KEY = "needs_you";

module.exports = {
  ...require("./common.js"),
  ...require("./refs.js"),
  LEGACY_REQUIRED_ACTIONS_KEY,
  MAX_REQUIRED_ACTIONS: maxNeeds,
  SESSION_EVENTS,
  createSessionTable,
  openSessionTable,
  validateReport,
};
