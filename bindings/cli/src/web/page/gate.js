// The screens of a browser that cannot show the board. Their words are in index.html.

import { Refusal } from "./client.js";
import { find, findAs, write } from "./dom.js";
import { codeIn } from "./pairing.js";
import { safe } from "./words.js";

const gate = find("#gate");
const field = findAs("#pasted", HTMLInputElement);

/**
 * @param {string | null} name A screen's name, or null for the board
 * @param {string} detail
 */
export function showScreen(name, detail = "") {
  gate.hidden = name === null;
  find("#app").hidden = name !== null;
  find("#controls").hidden = name !== null;
  if (name === null) return;
  const screen = find(`[data-screen="${name}"]`, gate);
  for (const other of gate.querySelectorAll("[data-screen]")) {
    other.toggleAttribute("hidden", other !== screen);
  }
  write(find(".detail", gate), safe(detail));
  find("form", gate).hidden = !screen.hasAttribute("data-pairs");
  const heading = find("h1", screen);
  document.title = `${heading.textContent} · Presence`;
  heading.focus();
}

/** The screen for an error in pairing, and its heading. @param {unknown} error */
export function screenFor(error) {
  const code = error instanceof Refusal ? CSS.escape(error.code) : "";
  const name = gate.querySelector(`[data-screen="${code}"]`) ? code : "failed";
  return { name, heading: find(`[data-screen="${name}"] h1`, gate).textContent };
}

/** @param {(code: string) => void} use */
export function onPastedLink(use) {
  find("form", gate).addEventListener("submit", (event) => {
    event.preventDefault();
    const code = codeIn(field.value);
    field.setAttribute("aria-invalid", String(!code));
    write(
      find("#paste-error"),
      code ? "" : "That is not a pairing link. One ends in #pair= and a code.",
    );
    if (!code) return;
    field.value = "";
    use(code);
  });
}

// Behind a forwarder, the command must be told the address at which this page is.
if (location.protocol === "https:") {
  write(find("#pair-flags"), ` --url ${new URL(".", location.href).href.slice(0, -1)}`);
}
