// What the proxy does inside a page, through either server. The page's own scripts can change any answer
// from here, so one counts only once the frame is known to be of the run's sites.

/* eslint-disable @typescript-eslint/no-deprecated -- pages read keyCode, and only execCommand edits as a user does */

/** The fewest boxes that make a code, and how far above one of them the element that holds them all may be. */
const minBoxes = 4;
const maxLevels = 6;

/**
 * The elements under root, those in open shadow roots included.
 * @param {Element} root
 * @returns {Element[]}
 */
function descendants(root) {
  return [...(root.shadowRoot?.children ?? []), ...root.children].flatMap((child) => [child, ...descendants(child)]);
}

/** @param {HTMLInputElement} input */
function labelOf(input) {
  const root = /** @type {Document | ShadowRoot} */ (input.getRootNode());
  const named = (input.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => root.getElementById(id));
  const labels = [...named, ...(input.labels ?? [])].map((label) => label?.textContent);
  return [...labels, input.ariaLabel, input.placeholder, input.title].join(" ");
}

/**
 * Whether an input is for one character of a code. A narrow one may also be for a quantity, so it counts
 * only when the text is known to be a code.
 * @param {Element} input
 * @param {boolean} isCode
 * @returns {input is HTMLInputElement}
 */
function isBox(input, isCode) {
  if (!(input instanceof HTMLInputElement) || !["text", "tel", "number", "password"].includes(input.type)) return false;
  const { width, height } = input.getBoundingClientRect();
  const isNumbered = /\b(digit|character|otp|pin)\b\D{0,12}\d+\b(?!\W*(digit|char))/i.test(labelOf(input));
  return width > 1 && (input.maxLength === 1 || isNumbered || (isCode && width <= Math.max(2 * height, 72)));
}

/**
 * The rows of boxes that element is part of or holds, from the nearest outwards. There may be several, as
 * eight boxes may stand in two groups of four.
 * @param {Element} element
 * @param {boolean} isCode
 */
function rowsOf(element, isCode) {
  const rows = [];
  /** @type {Element | null} */
  let holder = element instanceof HTMLInputElement && !isBox(element, isCode) ? null : element;
  for (let level = 0; holder && level <= maxLevels; level++) {
    const row = holder;
    const boxes = () => descendants(row).filter((input) => isBox(input, isCode));
    if (boxes().length >= minBoxes) rows.push(boxes);
    if (!(element instanceof HTMLInputElement)) break;
    holder = row.parentNode instanceof ShadowRoot ? row.parentNode.host : row.parentElement;
  }
  return rows;
}

/**
 * @param {Element} element
 * @param {{isCode: boolean, passwordLabel: string}} input
 */
function describe(element, { isCode, passwordLabel }) {
  const isLabelled = element instanceof HTMLInputElement && element.type !== "search" && new RegExp(passwordLabel, "i").test(labelOf(element));
  const rows = rowsOf(element, isCode);
  const all = rows.length > 0 ? descendants(document.documentElement).filter((input) => input === element || isBox(input, isCode)) : [];
  return {
    url: location.origin,
    isField: element.matches("input, textarea, :read-write"),
    isPassword: isLabelled || element.matches("input[type=password i]"),
    boxes: rows.map((boxes) => boxes().length),
    place: all.indexOf(element),
    maxLength: element instanceof HTMLInputElement ? element.maxLength : -1,
  };
}

/**
 * Types one character, with the events of a key. A real key would go to whichever frame has the focus,
 * and another site's frame can take that. This one cannot leave the document.
 * @param {Element} field
 * @param {string} key
 */
function press(field, key) {
  const init = { key, bubbles: true, cancelable: true, composed: true };
  const keyCode = key.toUpperCase().charCodeAt(0);
  const isWanted =
    field.dispatchEvent(new KeyboardEvent("keydown", { ...init, keyCode })) &&
    field.dispatchEvent(new KeyboardEvent("keypress", { ...init, keyCode: key.charCodeAt(0), charCode: key.charCodeAt(0) })) &&
    field.dispatchEvent(new InputEvent("beforeinput", { ...init, data: key, inputType: "insertText" }));
  if (isWanted && !document.execCommand("insertText", false, key)) throw new Error("the field takes no text");
  field.dispatchEvent(new KeyboardEvent("keyup", { ...init, keyCode }));
}

/**
 * Gives a field the focus, and empties it.
 * @param {Element} field
 */
function enterField(field) {
  if (field instanceof HTMLElement) field.focus(); // some fields are read-only until then
  if (!field.matches(":read-write")) throw new Error("the field takes no text");
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    if (field.value === "") return;
    field.select();
  } else {
    getSelection()?.selectAllChildren(field);
  }
  document.execCommand("delete");
}

/** Lets the page draw what was typed, and move the focus if it does so. */
function settle() {
  return new Promise((resolve) => setTimeout(resolve, 20));
}

/**
 * Replaces the text of a field or, with inBoxes, of the row that has a box for each character.
 * @param {Element} element
 * @param {{text: string, isCode: boolean, inBoxes: boolean}} input
 */
async function type(element, { text, isCode, inBoxes }) {
  const keys = Array.from(text);
  if (!inBoxes) {
    enterField(element);
    for (const key of keys) {
      press(element, key);
      await Promise.resolve(); // frameworks put the field's value back in a microtask
    }
    return;
  }
  // The boxes are looked up at each step, since a page may replace them as it draws.
  const boxes = rowsOf(element, isCode).find((row) => row().length === keys.length);
  if (!boxes) throw new Error("the boxes have changed");
  for (let i = keys.length - 1; i >= 0; i--) {
    if (boxes()[i].value === "") continue;
    enterField(boxes()[i]);
    await settle();
  }
  for (const [i, key] of keys.entries()) {
    if (i > 0) await settle(); // not after the last, at which the page may leave
    const box = boxes()[i];
    enterField(box);
    press(box, key);
  }
}

/**
 * The text that a picture of node would show. Unlike innerText, it has fields' values and shadow roots.
 * A heading is marked as in a snapshot, and a gap beside an element is a blank.
 * @param {Node} node
 * @returns {string}
 */
function textOf(node) {
  if (node instanceof Text) return node.data;
  if (!(node instanceof Element)) return "";
  const style = getComputedStyle(node);
  if (style.display === "none" || /disc|circle|square/.test(style.getPropertyValue("-webkit-text-security"))) return "";
  if (node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement) {
    return ["password", "checkbox", "radio"].includes(node.type) || style.visibility !== "visible" ? "" : `\n${node.value}\n`;
  }
  const slotted = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  const children = slotted.length > 0 ? slotted : [...(node.shadowRoot ?? node).childNodes];
  const shown = children.filter((child) => child instanceof Element || style.visibility === "visible");
  const text = shown.map((child) => (child instanceof Text && style.whiteSpace === "normal" ? child.data.replace(/\s+/g, " ") : textOf(child))).join("");
  if (/^h[1-6]$/.test(node.localName)) return `\n- heading "${text.trim()}"\n`;
  if (style.display !== "inline" || node.localName === "br") return `\n${text}\n`;
  return [style.marginLeft, style.marginRight, style.paddingLeft, style.paddingRight].some((gap) => parseFloat(gap) > 1) ? `${text} ` : text;
}

/**
 * Whether an element is a picture of the shape and size of a QR code.
 * @param {Element} element
 */
function isSquarePicture(element) {
  const { width, height } = element.getBoundingClientRect();
  if (Math.min(width, height) < 60 || Math.max(width, height) > 2 * Math.min(width, height)) return false;
  const isGrid = element.childElementCount >= 21 && Math.abs(width - height) <= 2; // the smallest code has 21 rows
  return isGrid || element.matches("img, svg, canvas, table, object, embed, [role=img]") || getComputedStyle(element).backgroundImage.includes("url(");
}

/** What the document shows. */
function look() {
  const all = descendants(document.documentElement);
  return {
    text: textOf(document.documentElement).replace(/ *\n\s*/g, "\n"),
    hasSquare: all.some(isSquarePicture),
    hasFrames: all.some((element) => element.matches("iframe, frame") && element.getClientRects().length > 0),
  };
}

module.exports = { describe, type, look };
