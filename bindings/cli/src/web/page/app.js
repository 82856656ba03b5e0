// The page of a paired browser: it joins the feed to the two views and the alerts.

import { Alerts } from "./alerts.js";
import { Board } from "./board.js";
import { BoardView } from "./board-view.js";
import { causeOf } from "./client.js";
import { find, findAs, write } from "./dom.js";
import { Feed } from "./feed.js";
import { HistoryView } from "./history-view.js";
import { announce, clearNotices, showNotice } from "./notices.js";
import { notify, withdraw } from "./notifier.js";
import { showLink, showTitle, summariseBoard, summariseHistory } from "./overview.js";
import { count, name } from "./words.js";

/** @import { Client } from "./client.js" */
/** @import { Entry, Frame } from "./protocol" */

const filter = findAs("#filter", HTMLInputElement);

export class App {
  #board = new Board();
  #client;
  #feed;
  #alerts;
  #boardView;
  #historyView;
  #cause = "";
  /** The session of which the notice says that it may not have been marked. */
  #unconfirmed = "";
  #life = new AbortController();
  #ticker = setInterval(() => this.#tick(), 1_000);

  /** @param {Client} client @param {(code: string) => void} refused */
  constructor(client, refused) {
    const board = this.#board;
    this.#client = client;
    this.#boardView = new BoardView(board, client.mayMarkSeen ? (it) => this.#markSeen(it) : null);
    this.#historyView = new HistoryView(board, client, () => this.#render());
    this.#alerts = new Alerts(board, {
      raise(alert) {
        announce(`${alert.title}: ${alert.text}`);
        notify(alert);
      },
      close: withdraw,
    });
    this.#feed = new Feed(client, {
      frame: (frame) => this.#take(frame),
      cut: (error) => this.#cut(error),
      refused,
    });
    this.#listen();
    this.#render();
    this.#feed.wake();
  }

  get wasLive() {
    return this.#board.heardAt !== null;
  }

  /** Stops, and leaves nothing of the board in the document. */
  close() {
    this.#life.abort();
    this.#feed.stop();
    this.#board.cut();
    clearInterval(this.#ticker);
    clearNotices();
    withdraw();
    for (const part of ["#board", "#history ul", "#headline", "#summary", "#missing"]) {
      find(part).replaceChildren();
    }
  }

  #listen() {
    const options = { signal: this.#life.signal };
    const wake = () => {
      this.#feed.wake();
      this.#tick();
    };
    addEventListener("online", wake, options);
    addEventListener("pageshow", (event) => event.persisted && wake(), options);
    document.addEventListener("visibilitychange", () => document.hidden || wake(), options);
    addEventListener("hashchange", () => this.#turn(), options);
    addEventListener("keydown", (event) => this.#press(event), options);
    filter.addEventListener("input", () => this.#render(), options);
  }

  #turn() {
    this.#historyView.outdate();
    this.#render();
  }

  /** The filter has the keys that it has in `presence top`. @param {KeyboardEvent} event */
  #press(event) {
    if (event.target === filter && event.key === "Escape") {
      filter.value = "";
      this.#render();
    } else if (event.target !== filter && event.key === "/" && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      filter.focus();
    }
  }

  /** @param {Frame} frame */
  #take(frame) {
    if (this.#board.link === "cut") announce("The board is live again.");
    this.#board.apply(frame);
    if (this.#unconfirmed && !this.#board.entries.get(this.#unconfirmed)?.attention) {
      this.#unconfirmed = "";
      showNotice("");
    }
    const hasEnded = frame.removed?.length || frame.entries.some(({ outcome }) => outcome);
    if (frame.event === "board" || hasEnded) this.#historyView.outdate();
    this.#render();
    this.#alerts.review();
  }

  /** @param {unknown} error */
  #cut(error) {
    if (this.#board.link !== "cut") announce("Cut off from the server. Trying again.");
    this.#board.cut();
    this.#cause = causeOf(error);
    this.#render();
  }

  /** @param {Entry} entry */
  async #markSeen(entry) {
    try {
      await this.#client.markSeen(entry.record.session);
      if (!this.#life.signal.aborted) announce(`Marked as seen: ${name(entry)}`);
    } catch (error) {
      if (this.#life.signal.aborted) return;
      // A request that got no answer may still arrive.
      this.#unconfirmed = entry.record.session;
      showNotice(`It may not have been marked as seen: ${causeOf(error)}.`);
    }
  }

  #tick() {
    this.#feed.check();
    if (document.hidden) return;
    showLink(this.#board, this.#cause);
    this.#view.tick();
    if (this.#view === this.#historyView) this.#historyView.refresh();
  }

  get #view() {
    return location.hash === "#/history" ? this.#historyView : this.#boardView;
  }

  #render() {
    if (this.#life.signal.aborted) return;
    const [board, history, view] = [this.#board, this.#historyView, this.#view];
    for (const { element } of [this.#boardView, history]) {
      element.hidden = element !== view.element;
      find(`#to-${element.id}`).setAttribute("aria-current", element.hidden ? "false" : "page");
    }
    showLink(board, this.#cause);
    showTitle(board);
    if (view === history) {
      history.refresh();
      summariseHistory(history.entries, history.trouble);
    } else {
      summariseBoard(board);
    }
    const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const shown = view.render(words);
    const total = view === history ? history.entries?.length : board.entries.size;
    const isEmpty = total === 0 && board.link === "live";
    find("#empty-board").hidden = !isEmpty || view === history;
    find("#empty-history").hidden = !isEmpty || view !== history;
    const found = words.length > 0 && total ? `${shown} of ${count(total, "session")} shown` : "";
    write(find("#found span"), found);
  }
}
