// One rule in English beside its source.

/** @import {Exact} from "./service.js" */
/** @import {Child} from "./show.js" */
import { badge, make, named } from "./show.js";

/**
 * @typedef {{text: string, items?: Clause[]}} Clause
 * @typedef {{rule: string, file: string, line: Exact, layer: string | null, source: string, comment: string,
 *   kind: string, english: Clause, because: string | null, notes: string[], uses: string[], is_whole: boolean}} Worded
 */

/** @type {Record<string, [string, string]>} */
const KINDS = {
  permission: ["allow", "Permission"],
  obligation: ["allow", "Obligation"],
  prohibition: ["deny", "Prohibition"],
  check: ["hold", "Check"],
  definition: ["other", "Definition"],
  plan: ["other", "Rule for plans"],
  vocabulary: ["other", "Vocabulary"],
};

/** The rule's own text stands in quotation marks, and a closing mark within it is doubled. */
const QUOTED = /(“(?:[^”]|””)*”)/;

/** @param {string} text */
function words(text) {
  return text.split(QUOTED).map((part, index) => (index % 2 === 0 ? part : named(part)));
}

/** @param {Clause} clause @param {string} end @returns {Child[]} */
function statement({ text, items }, end) {
  if (!items) return [make("p", {}, ...words(text), end)];
  const list = make("ul", {}, ...items.map((item) => make("li", {}, ...statement(item, ""))));
  return [make("p", {}, ...words(text), ":"), list];
}

/** @param {Worded} rule */
function english({ english, because, notes, is_whole }) {
  return make(
    "div",
    { className: "english" },
    ...statement(english, "."),
    because && make("p", {}, "The reason given is ", ...words(because)),
    notes.length > 0 && make("p", { className: "hint" }, ...words(notes.join(" "))),
    !is_whole && make("p", { className: "banner" }, "A part of this rule is not put into words here."),
  );
}

/** @param {Worded} rule */
function sideBySide(rule) {
  // A browser would break a line after the `?` of a variable.
  const parts = rule.source.split(/(\?\w)/).map((part, index) => (index % 2 === 0 ? part : make("var", {}, part)));
  const source = make("pre", {}, rule.comment && make("span", {}, `${rule.comment}\n`), ...parts);
  return make("div", { className: "columns" }, english(rule), source);
}

/** The definitions that a rule uses, and those that they use. @param {Worded} rule @param {Map<string, Worded>} all */
function definitionsOf(rule, all) {
  const names = new Set(rule.uses);
  for (const name of names) for (const used of all.get(name)?.uses ?? []) names.add(used);
  const found = [...names].flatMap((name) => all.get(name) ?? []);
  if (found.length === 0) return null;
  const details = make("details", {}, make("summary", {}, `Definitions that it uses (${found.length})`));
  const list = () => make("div", { className: "stack" }, ...found.map(sideBySide));
  details.addEventListener("toggle", () => details.append(list()), { once: true });
  return details;
}

/** @param {Worded} rule @param {Map<string, Worded>} definitions @param {Child[]} extras These end its first line. */
export function ruleCard(rule, definitions, ...extras) {
  const [colour, kind] = KINDS[rule.kind] ?? ["other", rule.kind];
  const place = make("span", { className: "hint" }, named(rule.rule), rule.layer && ", layer ", rule.layer);
  return make(
    "article",
    { className: "card stack rule", ariaLabel: rule.rule },
    make("div", { className: "rule-head" }, badge(colour, kind), place, ...extras),
    sideBySide(rule),
    definitionsOf(rule, definitions),
  );
}
