// One session on the board. It lasts as long as the session, and is changed in place.

import { groupOf } from "./board.js";
import { copyOf, find, write } from "./dom.js";
import { describe, makeRow } from "./row.js";
import { name, needsOf, safe, span, status } from "./words.js";

/** @import { Board } from "./board.js" */
/** @import { Entry, Need } from "./protocol" */

/** Deeper children are indented no further, which leaves room for their names. */
const DEEPEST = 4;

export class BoardRow {
  element = makeRow("#board-cells");
  /** What the filter searches. */
  text = "";
  /** @type {Entry | undefined} */
  #entry;
  #needs = "";
  #board;
  #markSeen;
  #age = find(".age", this.element);
  #waited = find(".waited", this.element);
  #parent = find(".parent", this.element);
  #button = find("button", this.element);

  /** @param {Board} board @param {((entry: Entry) => void) | null} markSeen */
  constructor(board, markSeen) {
    this.#board = board;
    this.#markSeen = markSeen;
    this.#button.addEventListener("click", () => this.#entry && markSeen?.(this.#entry));
  }

  /** @param {Entry} entry */
  show(entry) {
    if (entry === this.#entry) return;
    this.#entry = entry;
    const { element } = this;
    const isLastKnown = this.#board.isLastKnown(entry);
    this.text = describe(element, entry, status(entry), groupOf(entry));
    element.classList.toggle("last-known", isLastKnown);
    this.#showNeeds(entry.outcome ? [] : needsOf(entry));
    find(".asks", element).hidden = entry.attention !== "needs_you";
    const isMarked = entry.attention === "finished" || entry.attention === "failed";
    this.#button.hidden = !this.#markSeen || !isMarked || entry.machine !== null || isLastKnown;
    this.#button.setAttribute("aria-label", `Mark as seen: ${name(entry)}`);
    this.tick();
  }

  /** @param {number} depth */
  nest(depth) {
    const parent = this.#board.entries.get(this.#entry?.parent ?? "");
    write(this.#parent, parent && `Started by ${name(parent)}`);
    if (this.element.ariaLevel === String(depth + 1)) return;
    this.element.setAttribute("aria-level", String(depth + 1));
    this.element.style.setProperty("--depth", String(Math.min(depth, DEEPEST)));
    // Indentation says as much to those who can see it.
    this.#parent.classList.toggle("spoken", depth > 0);
  }

  /** Brings the ages up to date. */
  tick() {
    const entry = this.#entry;
    if (!entry) return;
    const { now, heardAt, link } = this.#board;
    const age = span(
      now - Date.parse((!entry.outcome && entry.offline_since) || entry.status_since),
    );
    const asks = entry.attention === "needs_you";
    if (entry.outcome) write(this.#age, `${age} ago`);
    else write(this.#age, link === "live" && (!asks || entry.offline_since) ? age : "");
    if (!asks) return;
    const since = Date.parse(entry.needs_since ?? entry.status_since);
    if (this.#board.isLastKnown(entry)) {
      const heard = entry.offline_since ? Date.parse(entry.offline_since) : (heardAt ?? now);
      write(this.#waited, `Last known: needed you for ${span(heard - since)}`);
    } else {
      write(this.#waited, `Needs you for ${span(now - since)}`);
    }
  }

  /** @param {Need[]} needs */
  #showNeeds(needs) {
    const signature = JSON.stringify(needs);
    if (signature === this.#needs) return;
    this.#needs = signature;
    const items = needs.map(({ action, reason }) => {
      const item = copyOf("#need");
      write(find(".action", item), safe(action));
      write(find(".reason", item), safe(reason ?? ""));
      return item;
    });
    const list = find(".needs", this.element);
    list.replaceChildren(...items);
    list.hidden = items.length === 0;
  }
}
