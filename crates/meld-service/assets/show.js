// Building the page. Every text becomes a text node, so nothing that an agent wrote is ever read as markup.

/** @import {Finding, Request} from "./service.js" */
import { Exact } from "./service.js";

/** Characters that cannot be seen, or that reorder a line. */
const UNSEEN = /((?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]+)/u;

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[NoInfer<Tag>]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) {
    if (typeof child === "string") element.append(visible(child));
    else if (child) element.append(child);
  }
  return element;
}

/** The text, with the code of each character that would not show. @param {string} text */
function visible(text) {
  const fragment = document.createDocumentFragment();
  for (const [index, part] of text.split(UNSEEN).entries()) {
    if (index % 2 === 0) {
      fragment.append(part);
      continue;
    }
    const mark = document.createElement("mark");
    const codes = Array.from(part, (character) =>
      character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0"),
    );
    mark.textContent = `U+${codes.join(" U+")}`;
    fragment.append(mark);
  }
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

/** Tells of what has just happened, aloud too. @param {string} text */
export function announce(text) {
  find("#notice", HTMLElement).replaceChildren(visible(text));
}

/** Shows in `place` why `work` failed, if it does. @param {Element} place @param {() => Promise<unknown>} work */
export async function attempt(place, work) {
  place.replaceChildren();
  await work().catch((error) => place.replaceChildren(visible(sentence(error.message))));
}

/** @param {string} text */
export function sentence(text) {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.!?]$/.test(text) ? "" : "."}`;
}

/** @param {string} moment */
export function time(moment) {
  const local = new Date(moment).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
  return make("time", { dateTime: moment, title: moment }, local);
}

/** @param {string} kind @param {string} text */
export function badge(kind, text) {
  return make("span", { className: `badge ${kind}` }, text);
}

/** @param {string} title @param {Child[]} children */
export function titled(title, ...children) {
  return make("div", {}, make("h3", {}, title), ...children);
}

/** Lists count from 1. @param {object} entries @returns {HTMLElement} */
function pairs(entries) {
  const list = make("dl", {});
  for (const [key, item] of Object.entries(entries)) {
    list.append(make("dt", {}, Array.isArray(entries) ? `${Number(key) + 1}.` : key), make("dd", {}, value(item)));
  }
  return list;
}

/** @param {unknown} item */
function value(item) {
  if (item instanceof Exact) return make("code", {}, item.digits);
  if (typeof item === "string" && item !== "") return item;
  if (typeof item === "object" && item !== null && Object.keys(item).length > 0) return pairs(item);
  return make("em", { className: "hint" }, item === null ? "no value" : "empty");
}

/** All of a request but its agent and action. @param {Request} request */
export function particulars({ args, context, roles }) {
  return make(
    "div",
    { className: "stack" },
    titled("Arguments", args ? pairs(args) : make("p", { className: "hint" }, "None")),
    context && titled("Context", pairs(context)),
    roles && titled("Roles", make("p", {}, roles.join(", "))),
  );
}

/** The guard quotes names in backticks. @param {string} text */
function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 === 0 ? part : make("code", {}, part)));
}

/** @param {Finding[]} findings */
export function grounds(findings) {
  const item = (/** @type {Finding} */ { message, because, rule }) =>
    make(
      "li",
      {},
      because && make("p", {}, because),
      make("p", { className: because ? "hint" : "" }, ...withCode(sentence(message)), rule && ` (${rule})`),
    );
  return make("ul", {}, ...findings.map(item));
}
