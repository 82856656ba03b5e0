// What has ended, with a bar for the time that each worked and waited.

import { causeOf } from "./client.js";
import { Stopwatch } from "./clock.js";
import { arrange, find, write } from "./dom.js";
import { describe, makeRow, matches } from "./row.js";
import { span } from "./words.js";

/** @import { Board } from "./board.js" */
/** @import { Client } from "./client.js" */
/** @import { Entry } from "./protocol" */
/** @typedef {{ entry: Entry, element: HTMLElement, age: HTMLElement, text: string }} Row */

/** The least time between two requests. */
const PAUSE_MS = 1_000;
/** A session may start and end between two frames, and then no frame tells of it. */
const REFRESH_MS = 10_000;
const MARKS = { ok: "ok", failed: "failed", lost: "failed", cancelled: "cancelled" };

export class HistoryView {
  element = find("#history");
  /** Null until the first answer. @type {Entry[] | null} */
  entries = null;
  /** Why the last request failed, if it did. */
  trouble = "";
  #board;
  #client;
  #changed;
  /** @type {Map<string, Row>} */
  #rows = new Map();
  /** @type {Stopwatch | null} */
  #sinceAnswer = null;
  #isAsking = false;
  #isOutdated = true;

  /** @param {Board} board @param {Client} client @param {() => void} changed */
  constructor(board, client, changed) {
    this.#board = board;
    this.#client = client;
    this.#changed = changed;
  }

  outdate() {
    this.#isOutdated = true;
  }

  /** Asks the server again if that is due. */
  async refresh() {
    const age = this.#sinceAnswer?.elapsed ?? Number.POSITIVE_INFINITY;
    const isDue = age >= (this.#isOutdated ? PAUSE_MS : REFRESH_MS);
    if (!isDue || this.#isAsking || this.#board.link !== "live") return;
    this.#isAsking = true;
    this.#isOutdated = false;
    try {
      this.#take(await this.#client.history());
      this.trouble = "";
    } catch (error) {
      this.trouble = causeOf(error);
    }
    this.#isAsking = false;
    this.#sinceAnswer = new Stopwatch();
    this.#changed();
  }

  /** Shows the rows that hold every word, and gives their number. @param {string[]} words */
  render(words) {
    const rows = [...this.#rows.values()].filter(({ text }) => matches(text, words));
    const list = find("ul", this.element);
    // The bars share one scale, which the longest of those shown fills.
    const totals = rows.map(({ entry }) => entry.time_ms.working + entry.time_ms.waiting);
    list.style.setProperty("--longest", String(totals.reduce((a, b) => Math.max(a, b), 1)));
    arrange(
      list,
      rows.map(({ element }) => element),
    );
    find("section", this.element).hidden = rows.length === 0;
    this.tick();
    return rows.length;
  }

  tick() {
    const { now } = this.#board;
    for (const { entry, age } of this.#rows.values()) {
      write(age, `${span(now - Date.parse(entry.status_since))} ago`);
    }
  }

  /** @param {Entry[]} entries */
  #take(entries) {
    const before = this.#rows;
    this.entries = entries;
    this.#rows = new Map();
    for (const entry of entries) {
      const old = before.get(entry.record.session);
      const isSame = old && JSON.stringify(old.entry) === JSON.stringify(entry);
      this.#rows.set(entry.record.session, isSame ? old : makeHistoryRow(entry));
    }
  }
}

/** @param {Entry} entry @returns {Row} */
function makeHistoryRow(entry) {
  const element = makeRow("#history-cells");
  const outcome = entry.outcome ?? "ok";
  const text = describe(element, entry, outcome, MARKS[outcome] ?? "unknown");
  for (const status of /** @type {const} */ (["working", "waiting"])) {
    const millis = entry.time_ms[status];
    const part = find(`.bar .${status}`, element);
    part.style.setProperty("--time", String(millis));
    part.hidden = millis === 0;
    write(find(`.spent .${status}`, element), span(millis));
  }
  return { entry, element, text, age: find(".age", element) };
}
