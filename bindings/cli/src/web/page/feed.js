// The stream of frames: it notices silence, and connects again by itself.

import { Refusal } from "./client.js";
import { Stopwatch } from "./clock.js";

/** @import { Client } from "./client.js" */
/** @import { Frame } from "./protocol" */
/**
 * @typedef {object} Listener
 * @property {(frame: Frame) => void} frame
 * @property {(error: unknown) => void} cut The feed will try again.
 * @property {(code: string) => void} refused The feed has stopped, as only pairing can help.
 */

/** The server sends a frame at least every 5 s. */
const SILENCE_MS = 12_000;
const SILENCE = new Refusal("", "the server is silent; it may be asleep, or its store locked");
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 5_000;
const FINAL_CODES = ["unknown_device", "missing_scope"];

export class Feed {
  #client;
  #listener;
  /** @type {AbortController | null} */
  #attempt = null;
  #silence = new Stopwatch();
  #isLive = false;
  #pause = FIRST_PAUSE_MS;
  /** Ends the silence of an attempt, or the pause between two. */
  #timer = 0;

  /** @param {Client} client @param {Listener} listener */
  constructor(client, listener) {
    this.#client = client;
    this.#listener = listener;
  }

  /** Connects at once, unless it is connected. */
  wake() {
    this.check();
    if (!this.#isLive) this.#connect();
  }

  /** Timers stand still in sleep, so the caller asks before it trusts the last frame. */
  check() {
    if (this.#attempt && this.#silence.elapsed > SILENCE_MS) this.#fail(SILENCE);
  }

  stop() {
    clearTimeout(this.#timer);
    this.#attempt?.abort();
    this.#attempt = null;
    this.#isLive = false;
  }

  async #connect() {
    this.stop();
    this.#attempt = new AbortController();
    const { signal } = this.#attempt;
    this.#expectFrame();
    try {
      for await (const frame of frames(await this.#client.events(signal))) {
        // What was buffered during sleep is as old as the sleep.
        this.check();
        if (signal.aborted) return;
        this.#isLive = true;
        if (frame.event === "difference") this.#pause = FIRST_PAUSE_MS;
        this.#expectFrame();
        this.#listener.frame(frame);
      }
      if (!signal.aborted) this.#fail(null);
    } catch (error) {
      if (!signal.aborted) this.#fail(error);
    }
  }

  #expectFrame() {
    clearTimeout(this.#timer);
    this.#silence = new Stopwatch();
    this.#timer = setTimeout(() => this.#fail(SILENCE), SILENCE_MS);
  }

  /** @param {unknown} error */
  #fail(error) {
    this.stop();
    if (error instanceof Refusal && FINAL_CODES.includes(error.code)) {
      this.#listener.refused(error.code);
      return;
    }
    this.#timer = setTimeout(() => this.#connect(), this.#pause);
    this.#pause = Math.min(this.#pause * 2, LONGEST_PAUSE_MS);
    this.#listener.cut(error);
  }
}

/**
 * EventSource cannot send the signature's headers, so this reads its format.
 * @param {Response} response
 * @returns {AsyncGenerator<Frame>}
 */
async function* frames(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  while (reader) {
    const { value, done } = await reader.read();
    if (done) return;
    const lines = value.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice(5));
  }
}
