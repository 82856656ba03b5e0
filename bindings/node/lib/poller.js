"use strict";
// Reads a watcher, alerts or a wait in the addon, and sleeps between reads.

const { ask, attempt } = require("./error.js");
const { KeepAlive } = require("./keep-alive.js");

/** @import * as addon from "./addon.js" */
/** @import { Handle } from "./handle.js" */

/**
 * What the addon's thread wakes. The addon holds `ring` for as long as the poller is open, so it
 * leads to the poller only while someone sleeps, and an abandoned poller can be collected.
 */
function makeWaker() {
  const waker = {
    armed: false,
    /** @type {(() => void)[]} */
    sleepers: [],
    wake() {
      for (const sleeper of waker.sleepers.splice(0)) sleeper();
    },
    ring() {
      waker.armed = false;
      waker.wake();
    },
  };
  return waker;
}

/**
 * A watcher or a wait in the addon, with a way to sleep until it has something.
 * @template T
 */
class Poller {
  #handle;
  #native;
  #signal;
  #waker = makeWaker();
  #close = () => this.close();

  /**
   * @param {Handle} handle
   * @param {(table: addon.NativeTable) => addon.Poller} open
   * @param {AbortSignal} [signal]
   */
  constructor(handle, open, signal) {
    this.#handle = handle;
    this.#native = attempt(() => open(handle.use()));
    this.#signal = signal;
    this.keepAlive = new KeepAlive(handle.keepAlive);
    if (signal?.aborted) this.close();
    else signal?.addEventListener("abort", this.#close);
  }

  /**
   * @param {boolean} [patient] Whether to wait for the store's lock, as any other call does.
   * @returns {T | null}
   */
  poll(patient = false) {
    if (this.#signal?.aborted) throw this.#signal.reason;
    return ask(() => this.#native.poll(patient));
  }

  /**
   * Calls `sleeper` once, when another poll is worthwhile.
   * @param {() => void} sleeper
   */
  whenReady(sleeper) {
    const waker = this.#waker;
    if (!waker.armed) attempt(() => this.#native.arm(waker.ring));
    waker.armed = true;
    waker.sleepers.push(sleeper);
  }

  /**
   * Waits for the next value, keeping the process alive. One call at a time.
   * @returns {Promise<T>}
   */
  async next() {
    for (;;) {
      const value = this.poll();
      if (value !== null) return value;
      await this.#sleep();
    }
  }

  async #sleep() {
    // The addon's thread would also tell of a close, but the process might end first.
    const { wake } = this.#waker;
    this.#handle.closers.add(wake);
    this.keepAlive.count(1);
    try {
      await new Promise((resolve) => this.whenReady(() => resolve(undefined)));
    } finally {
      this.keepAlive.count(-1);
      this.#handle.closers.delete(wake);
    }
  }

  close() {
    this.#signal?.removeEventListener("abort", this.#close);
    this.keepAlive.release();
    attempt(() => this.#native.close());
    // No ring may follow, so the next sleeper must find out from the addon that it is closed.
    this.#waker.ring();
  }
}

exports.Poller = Poller;
