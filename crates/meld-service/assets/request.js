// Showing a request, and the grounds for what the guard did with it.

/** @import {Finding, Request} from "./service.js" */
import { link } from "./address.js";
import { Exact } from "./service.js";
import { make, named, sentence, titled, withCode } from "./show.js";

/** Deeper values are told apart by a label, since more indents would leave them no room on a phone. */
const MAX_INDENTS = 4;
const GIST_VALUES = 3;
const GIST_CHARACTERS = 60;

let rulesInForce = "";

/** What a list or map holds. Lists count from 1. @param {unknown} item @returns {[string, unknown][]} */
function entriesOf(item) {
  if (typeof item !== "object" || item === null || item instanceof Exact) return [];
  if (Array.isArray(item)) return item.map((inner, index) => [`#${index + 1}`, inner]);
  return Object.entries(item);
}

/** Follows lists and maps that hold just one thing. @param {[string, unknown]} entry */
function descend([key, item]) {
  const path = [key];
  for (let inner = entriesOf(item); inner.length === 1; inner = entriesOf(item)) {
    path.push(inner[0][0]);
    item = inner[0][1];
  }
  return { path, item };
}

/** @param {unknown} item A value that holds no others. */
function plain(item) {
  if (item instanceof Exact || typeof item === "boolean") return make("code", {}, String(item));
  if (typeof item === "string" && /[^ \t\r\n]/.test(item)) return item;
  const note = (/** @type {string} */ text) => make("em", { className: "hint" }, text);
  if (typeof item === "string") return note(item === "" ? "empty text" : "only spaces or line breaks");
  if (item === null) return note("no value");
  return note(Array.isArray(item) ? "empty list" : "empty map");
}

/** Every value by its name. Nothing is folded or cut. @param {[string, unknown][]} entries @returns {HTMLElement} */
function pairs(entries, depth = 0) {
  const list = make("dl", { className: depth > 0 && depth <= MAX_INDENTS ? "indented" : "" });
  for (const { path, item } of entries.map(descend)) {
    const name = make("dt", {}, depth >= MAX_INDENTS && make("small", {}, `Level ${depth + 1}`), ...path.map(named));
    const isGroup = entriesOf(item).length > 0;
    const value = make("dd", {}, isGroup ? pairs(entriesOf(item), depth + 1) : plain(item));
    list.append(make("div", { className: isGroup ? "group" : "" }, name, value));
  }
  return list;
}

/** All of a request but its agent and action. @param {Request} request @param {[string, unknown][]} [given] */
export function particulars({ args, context, roles }, given = entriesOf(args)) {
  return make(
    "div",
    { className: "stack" },
    titled("Arguments", given.length > 0 ? pairs(given) : make("p", { className: "hint" }, "None")),
    entriesOf(context).length > 0 && titled("Context", pairs(entriesOf(context))),
    Boolean(roles?.length) && titled("Roles", make("p", {}, roles?.join(", "))),
  );
}

/** The first arguments in one line, which says what it leaves out. @param {Request} request */
export function gist({ args }) {
  const entries = entriesOf(args);
  const line = make("span", { className: "gist" });
  const note = (/** @type {string} */ text) => make("em", { className: "hint" }, text);
  for (const { path, item } of entries.slice(0, GIST_VALUES).map(descend)) {
    const name =
      !Array.isArray(args) && make("span", { className: "hint" }, named(shorten(path.join(".")).start), ": ");
    const inner = entriesOf(item).length;
    let value = [inner > 0 ? note(`${inner} values, folded`) : plain(item)];
    if (typeof value[0] === "string") {
      const { start, isCut } = shorten(value[0]);
      value = isCut ? [named(start), note(" cut")] : [named(start)];
    }
    line.append(make("span", {}, name, ...value), " ");
  }
  if (entries.length > GIST_VALUES) line.append(note(`and ${entries.length - GIST_VALUES} more`));
  return line;
}

/** @param {string} text */
function shorten(text) {
  let [start, count] = ["", 0];
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    if (count++ === GIST_CHARACTERS) return { start: `${start}…`, isCut: true };
    start += segment;
  }
  return { start, isCut: false };
}

/** @param {string} digest */
export function setRulesInForce(digest) {
  rulesInForce = digest;
}

/**
 * Under other rules that line may hold another rule, and so gets no link.
 * @param {string} rule As `FILE:LINE`.
 * @param {string} [digest] Of the rules that it is from.
 */
export function ruleLink(rule, digest = rulesInForce) {
  if (digest !== rulesInForce) return make("span", {}, `${rule}, of earlier rules`);
  return make("a", { href: link("rules", { rule }) }, rule);
}

/** @param {Finding[]} findings @param {string} [digest] Of the rules that they are from. */
export function grounds(findings, digest) {
  const item = (/** @type {Finding} */ { message, because, rule, evidence = [] }) =>
    make(
      "li",
      {},
      because && make("p", {}, because),
      make(
        "p",
        { className: because ? "hint" : "" },
        ...withCode(sentence(message)),
        " ",
        rule && ruleLink(rule, digest),
      ),
      ...evidence.map((found) => make("p", { className: "hint" }, "Found: ", ...withCode(found))),
    );
  return make("ul", {}, ...findings.map(item));
}
