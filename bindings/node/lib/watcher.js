"use strict";
// The Watcher class, which gives changes or alerts.

const { hasCode } = require("./error.js");

/** @import { Poller } from "./poller.js" */

/** @template T */
class Watcher {
  #poller;
  /**
   * The last `next()`, which a later one must not overtake.
   * @type {Promise<unknown>}
   */
  #turn = Promise.resolve();
  #finished = false;

  /** @param {Poller<T>} poller */
  constructor(poller) {
    this.#poller = poller;
  }

  poll() {
    return this.#poller.poll();
  }

  next() {
    const result = this.#turn.then(() => this.#read());
    this.#turn = result.then(ignore, ignore);
    return result;
  }

  /** @returns {Promise<IteratorResult<T, undefined>>} */
  async #read() {
    try {
      if (!this.#finished) return { done: false, value: await this.#poller.next() };
    } catch (error) {
      // `for await` does not call `return` after a rejection.
      this.close();
      if (!hasCode(error, "closed")) throw error;
    }
    return { done: true, value: undefined };
  }

  /** @returns {Promise<IteratorResult<T, undefined>>} */
  async return() {
    this.close();
    return { done: true, value: undefined };
  }

  [Symbol.asyncIterator]() {
    return this;
  }

  ref() {
    this.#poller.keepAlive.force(true);
    return this;
  }

  unref() {
    this.#poller.keepAlive.force(false);
    return this;
  }

  close() {
    this.#finished = true;
    this.#poller.close();
  }

  [Symbol.dispose]() {
    this.close();
  }
}

function ignore() {}

module.exports = { Watcher };
