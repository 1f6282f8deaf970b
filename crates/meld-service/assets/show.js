// Building the page. Every text becomes a text node, so nothing that an agent wrote is ever read as markup.

/** A character that cannot be seen, or that reorders a line. */
const UNSEEN = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]/v;
/** An emoji on Unicode's list may hold joiners and selectors, and keyboards add one selector that it does not need. */
const EMOJI = /\p{RGI_Emoji}(?:(?<=\p{Emoji_Presentation})\uFE0F)?/v;
const EMOJI_OR_UNSEEN = new RegExp(`${EMOJI.source}|((?:${UNSEEN.source})+)`, "gv");

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[NoInfer<Tag>]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), ...children);
}

/**
 * Replaces what is in an element.
 * @template {Element} Kind
 * @param {Kind} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children) {
    if (child) element.append(typeof child === "string" ? visible(child) : child);
  }
  return element;
}

/**
 * Like `fill`, but leaves the same content alone, so that it keeps the focus and is not read aloud again.
 * @param {Element} element
 * @param {Child[]} children
 */
export function update(element, ...children) {
  const fresh = fill(/** @type {Element} */ (element.cloneNode()), ...children);
  if (!fresh.isEqualNode(element)) element.replaceChildren(...fresh.childNodes);
}

/** The text, with the code of each character that would not show. @param {string} original */
function visible(original) {
  const text = original.replaceAll("\r\n", "\n");
  if (!UNSEEN.test(text)) return text;
  const fragment = document.createDocumentFragment();
  let end = 0;
  for (const { 1: unseen, index } of text.matchAll(EMOJI_OR_UNSEEN)) {
    if (!unseen) continue;
    const mark = document.createElement("mark");
    const codes = Array.from(unseen, (character) =>
      character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0"),
    );
    mark.textContent = `U+${codes.join(" U+")}`;
    mark.title = "Characters that would not show";
    fragment.append(text.slice(end, index), mark);
    end = index + unseen.length;
  }
  fragment.append(text.slice(end));
  return fragment;
}

/**
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function find(selector, kind) {
  const found = document.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the page has no ${selector}`);
  return found;
}

/** @param {string} text */
export function sentence(text) {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.!?]$/.test(text) ? "" : "."}`;
}

/** @param {number} count @param {string} noun */
export function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** The guard quotes names in backticks. @param {string} text */
export function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 === 0 ? part : make("code", {}, part)));
}

const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} moment @param {Intl.DateTimeFormat} [format] */
export function time(moment, format = DATE_AND_TIME) {
  return make("time", { dateTime: moment, title: moment }, format.format(new Date(moment)));
}

/** A name that someone else chose. Its direction of writing does not spread. @param {string} text */
export function named(text) {
  return make("bdi", {}, text);
}

/** @param {string} kind @param {string} text */
export function badge(kind, text) {
  return make("span", { className: `badge ${kind}` }, text);
}

/** @param {string} title @param {Child[]} children */
export function titled(title, ...children) {
  return make("div", {}, make("h3", {}, title), ...children);
}
