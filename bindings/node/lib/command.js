#!/usr/bin/env node
"use strict";
// The package's `presence`, which hands over to the native command. Installed hooks do not come
// this way: they name a native program.

const { spawn } = require("node:child_process");
const { accessSync, constants } = require("node:fs");
const { signals } = require("node:os").constants;
const { isatty } = require("node:tty");
const { commandName } = require("./addon-name.js");
const { find } = require("./binaries.js");

/** @typedef {(file: string, argv: string[], env: NodeJS.ProcessEnv) => never} Execve */

/** @param {unknown} error */
function fail(error) {
  console.error(`presence: ${error instanceof Error ? error.message : error}`);
  process.exit(1);
}

/**
 * Runs the command as a child, and ends as it does.
 * @param {string} program
 * @param {string[]} args
 */
function standIn(program, args) {
  /** @type {NodeJS.Signals[]} */
  const caught = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
  for (const signal of caught) {
    // A terminal signals the child too, and on Windows `kill` would not let it tidy up.
    const isTyped = signal === "SIGINT" || signal === "SIGQUIT";
    process.on(signal, () => {
      if (process.platform !== "win32" && !(isTyped && isatty(0))) child.kill(signal);
    });
  }
  const child = spawn(program, args, { stdio: "inherit" });
  child.on("error", fail).on("exit", (code, signal) => {
    process.exitCode = signal ? 128 + signals[signal] : (code ?? 1);
    if (!signal || !caught.includes(signal)) return;
    process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

try {
  const program = find("command", commandName);
  const args = process.argv.slice(2);
  // A failed `execve` aborts, without a word on why.
  accessSync(program, constants.X_OK);
  // From Node 22.15, this process can become the command, except on Windows.
  const { execve } = /** @type {{execve?: Execve}} */ (process);
  if (execve && process.platform !== "win32") execve(program, [program, ...args], process.env);
  standIn(program, args);
} catch (error) {
  fail(error);
}
