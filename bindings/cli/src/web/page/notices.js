// What the page has to say beside the board.

import { find, write } from "./dom.js";

/** Older lines are dropped from the live region. */
const KEPT_LINES = 10;

/** Shows a line until it is dismissed. An empty one takes it away. @param {string} text */
export function showNotice(text) {
  find("#notice").hidden = !text;
  write(find("#notice p"), text);
  if (text) announce(text);
}

/** Tells a screen reader, when it has finished speaking. @param {string} text */
export function announce(text) {
  const region = find("#announcements");
  region.append(Object.assign(document.createElement("p"), { textContent: text }));
  if (region.children.length > KEPT_LINES) region.firstElementChild?.remove();
}

export function clearNotices() {
  showNotice("");
  find("#announcements").replaceChildren();
}

find("#notice button").addEventListener("click", () => {
  showNotice("");
  find("#headline").focus();
});
