"use strict";
// The table as an EventEmitter of its changes.

const { EventEmitter } = require("node:events");
const { clearTimeout, setImmediate, setTimeout } = require("node:timers");
const check = require("./arguments.js");
const { badArgument, isStoreError } = require("./error.js");
const { Poller } = require("./poller.js");
const { sessionEvents } = require("./native.js");

/** @import { Change } from "./index.js" */
/** @import { Handle } from "./handle.js" */
/** @typedef {Parameters<EventEmitter["on"]>[1]} Listener */

/** Changes delivered before the event loop gets a turn. */
const BATCH = 256;
/** The pause after a failed read, so that a failure that lasts does not spin. */
const RETRY_MS = 100;
/** More than the journal and a watcher's read-ahead hold, so only a busy writer's news is cut. */
const MOST_AT_CLOSE = 3 * 4096;
const EMITTER_EVENTS = ["error", "newListener", "removeListener"];

/** Emits a table's changes from one watcher, which is open only while there are listeners. */
class ChangeEmitter extends EventEmitter {
  #handle;
  /** @type {Poller<Change> | undefined} */
  #poller;
  /**
   * Changes that were read as the table closed.
   * @type {Change[]}
   */
  #last = [];
  #scheduled = false;
  #asleep = false;
  /**
   * Set from a failed read until the next good one.
   * @type {NodeJS.Timeout | undefined}
   */
  #retry;

  /** @param {Handle} handle */
  constructor(handle) {
    super();
    this.#handle = handle;
  }

  /**
   * @param {string | symbol} event
   * @param {Listener} listener
   */
  on(event, listener) {
    this.#start(event, listener);
    return super.on(event, listener);
  }

  /** @type {(event: string | symbol, listener: Listener) => this} */
  addListener(event, listener) {
    return this.on(event, listener);
  }

  /** @type {(event: string | symbol, listener: Listener) => this} */
  once(event, listener) {
    return super.once(event, check.callable(listener, "listener"));
  }

  /** @type {(event: string | symbol, listener: Listener) => this} */
  prependListener(event, listener) {
    this.#start(event, listener);
    return super.prependListener(event, listener);
  }

  /** @type {(event: string | symbol, listener: Listener) => this} */
  removeListener(event, listener) {
    super.removeListener(event, check.callable(listener, "listener"));
    return this.#recount();
  }

  /** @type {(event: string | symbol, listener: Listener) => this} */
  off(event, listener) {
    return this.removeListener(event, listener);
  }

  /** @param {[event?: string | symbol]} event */
  removeAllListeners(...event) {
    super.removeAllListeners(...event);
    return this.#recount();
  }

  /**
   * @param {string | symbol} event
   * @param {unknown} listener
   */
  #start(event, listener) {
    check.callable(listener, "listener");
    if (!isChange(event)) return;
    const names = ["change", "server.hello", ...sessionEvents(this.#handle.options.dialect)];
    if (!names.includes(check.string(event, "event"))) {
      throw badArgument("event", `must be one of ${names.join(", ")} or error`);
    }
    if (this.#poller) return;
    this.#poller = new Poller(this.#handle, (table) => table.watch(undefined, false));
    this.#handle.afterCall = this.#schedule;
    this.#handle.deliver = this.#deliver;
    this.#handle.closers.add(this.#finish);
    this.#schedule();
  }

  /** Waits a turn before stopping, so that a `once` followed by another misses nothing. */
  #recount() {
    if (this.#poller) this.#schedule();
    return this;
  }

  #stop() {
    const poller = this.#poller;
    this.#poller = undefined;
    this.#handle.afterCall = undefined;
    this.#handle.deliver = undefined;
    this.#handle.closers.delete(this.#finish);
    this.#recover();
    poller?.close();
  }

  #recover() {
    clearTimeout(this.#retry);
    this.#retry = undefined;
  }

  /** Listeners still hear what happened before the table closed. */
  #finish = () => {
    try {
      for (let change = this.#poller?.poll(true); change; change = this.#poller?.poll(true)) {
        if (this.#last.push(change) > MOST_AT_CLOSE) break;
      }
    } catch (error) {
      setImmediate(() => {
        if (isStoreError(error) || this.listenerCount("error")) this.#report(error);
      });
    }
    this.#stop();
    this.#schedule();
  };

  #schedule = () => {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(this.#deliver);
  };

  #wake = () => {
    this.#asleep = false;
    this.#schedule();
  };

  #deliver = () => {
    this.#scheduled = false;
    if (!this.eventNames().some(isChange)) return this.#stop();
    let drained = false;
    try {
      for (let count = 0; count < BATCH && !drained; count++) {
        const change = this.#last.shift() ?? this.#read();
        if (change) this.#emitChange(change);
        else drained = true;
      }
    } finally {
      // A listener's exception is uncaught, as with any emitter, but later changes still come.
      if (!drained) this.#schedule();
    }
  };

  /** @param {Change} change */
  #emitChange(change) {
    this.emit(change.event, change);
    this.emit("change", change);
  }

  /** The next change; when there is none, arranges to be woken. */
  #read() {
    try {
      const change = this.#poller?.poll();
      if (!change && this.#poller && !this.#asleep) {
        this.#poller.whenReady(this.#wake);
        this.#asleep = true;
      }
      this.#recover();
      return change;
    } catch (error) {
      if (this.#retry) {
        this.#retry.refresh();
      } else {
        this.#retry = setTimeout(this.#schedule, RETRY_MS).unref();
        process.nextTick(() => this.#report(error));
      }
      return null;
    }
  }

  /**
   * An error event that nobody hears ends the process, which a store's passing trouble must not.
   * @param {unknown} error
   */
  #report(error) {
    if (isStoreError(error) && !this.listenerCount("error")) process.emitWarning(error);
    else this.emit("error", error);
  }
}

/** @param {string | symbol} event */
function isChange(event) {
  return typeof event !== "symbol" && !EMITTER_EVENTS.includes(event);
}

module.exports = { ChangeEmitter };
