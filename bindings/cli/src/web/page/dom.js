// The few ways in which the page touches the document. Text only ever goes in as text.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} root
 */
export function findAs(selector, kind, root = document) {
  const found = root.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`The page lacks ${selector}`);
  return found;
}

/** @param {string} selector @param {ParentNode} [root] */
export function find(selector, root) {
  return findAs(selector, HTMLElement, root);
}

/** A copy of a template's element. @param {string} selector */
export function copyOf(selector) {
  return find("*", document.importNode(findAs(selector, HTMLTemplateElement).content, true));
}

/**
 * Hides the element if there is no text. Equal text is left alone, which keeps a selection.
 * @param {HTMLElement} element
 * @param {string | null | undefined} text
 */
export function write(element, text) {
  if (element.textContent !== (text ?? "")) element.textContent = text ?? "";
  if (element.hidden !== !text) element.hidden = !text;
}

/** Gives a list these children, and moves few of those it has. @param {Element} list @param {Element[]} items */
export function arrange(list, items) {
  const wanted = new Set(items);
  for (const child of [...list.children]) if (!wanted.has(child)) child.remove();
  let next = list.firstElementChild;
  for (const item of items) {
    if (item === next) next = next.nextElementSibling;
    else list.insertBefore(item, next);
  }
}

/**
 * Makes a change to rows, and gives the focus back. If its control is gone, a row nearby gets it.
 * @param {HTMLElement} view
 * @param {() => void} change
 */
export function keepingFocus(view, change) {
  const focused = document.activeElement;
  const row = focused?.closest(".row");
  if (!row || !view.contains(row)) return change();
  const rows = [...view.querySelectorAll(".row")];
  const place = rows.indexOf(row);
  change();
  const heirs = [focused, ...rows.slice(place + 1), ...rows.slice(0, place).reverse(), row];
  for (const heir of [...heirs, find("#headline")]) {
    if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
    if (document.activeElement === heir) return;
  }
}
