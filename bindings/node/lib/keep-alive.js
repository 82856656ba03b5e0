"use strict";
// Decides whether a table or a watcher keeps the process alive.

const { clearInterval, setInterval } = require("node:timers");

const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** Whether a handle keeps the process alive: always, never, or by default while it is awaited. */
class KeepAlive {
  /** @type {KeepAlive | undefined} */
  #parent;
  /** @type {boolean | undefined} */
  #forced;
  #awaited = 0;
  #holding = false;
  #released = false;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;

  /** @param {KeepAlive} [parent] A watcher holds the process through its table. */
  constructor(parent) {
    this.#parent = parent;
  }

  /** @param {boolean} alive */
  force(alive) {
    this.#forced = alive;
    this.#apply();
  }

  /** @param {1 | -1} step */
  count(step) {
    this.#awaited += step;
    this.#apply();
  }

  release() {
    this.#released = true;
    this.#apply();
  }

  #apply() {
    const hold = !this.#released && (this.#forced ?? this.#awaited > 0);
    if (hold === this.#holding) return;
    this.#holding = hold;
    if (this.#parent) this.#parent.count(hold ? 1 : -1);
    else if (hold) this.#timer = setInterval(() => {}, LONGEST_DELAY_MS);
    else clearInterval(this.#timer);
  }
}

module.exports = { KeepAlive };
