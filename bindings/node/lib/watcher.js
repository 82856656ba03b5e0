"use strict";

const { hasCode } = require("./error.js");

/** @import * as api from "./index.js" */
/** @import { Feed } from "./feed.js" */

/** @implements {api.Watcher} */
class Watcher {
  #feed;
  /**
   * The last `next()`, which a later one must not overtake.
   * @type {Promise<unknown>}
   */
  #turn = Promise.resolve();
  #finished = false;

  /** @param {Feed<api.Change>} feed */
  constructor(feed) {
    this.#feed = feed;
  }

  poll() {
    return this.#feed.poll();
  }

  next() {
    const result = this.#turn.then(() => this.#read());
    this.#turn = result.then(ignore, ignore);
    return result;
  }

  /** @returns {Promise<IteratorResult<api.Change, undefined>>} */
  async #read() {
    try {
      if (!this.#finished) return { done: false, value: await this.#feed.next() };
    } catch (error) {
      // `for await` does not call `return` after a rejection.
      this.close();
      if (!hasCode(error, "closed")) throw error;
    }
    return { done: true, value: undefined };
  }

  /** @returns {Promise<IteratorResult<api.Change, undefined>>} */
  async return() {
    this.close();
    return { done: true, value: undefined };
  }

  [Symbol.asyncIterator]() {
    return this;
  }

  ref() {
    this.#feed.keepAlive.force(true);
    return this;
  }

  unref() {
    this.#feed.keepAlive.force(false);
    return this;
  }

  close() {
    this.#finished = true;
    this.#feed.close();
  }

  [Symbol.dispose]() {
    this.close();
  }
}

function ignore() {}

module.exports = { Watcher };
