// Asking what the guard would do with a request that is made up.

/** @import {Finding, Status} from "./service.js" */
import { offerNames } from "./filters.js";
import { onPress } from "./messages.js";
import { grounds, particulars } from "./request.js";
import { ask, readJson } from "./service.js";
import { badge, fill, find, make, named, titled, update } from "./show.js";

/** @type {Record<string, [string, string]>} */
const OUTCOMES = {
  allow: ["Allow", "The guard would let this run."],
  hold: ["Hold", "The guard would hold this until a person approves it."],
  deny: ["Deny", "The guard would deny this."],
};

const form = find("#trial", HTMLFormElement);
const result = find("#trial-result", HTMLElement);
const outdated = find("#trial-outdated", HTMLElement);

/** The digest of the rules under which the result was given. @type {string | null} */
let triedUnder = null;

export function open() {
  return offerNames();
}

/** @param {Status} status */
export async function follow(status) {
  const isOutdated = triedUnder !== null && triedUnder !== status.rules;
  const warning = "The rules have changed since you asked, so this result is outdated. Ask again.";
  update(outdated, isOutdated && make("p", { className: "banner" }, warning));
  result.classList.toggle("outdated", isOutdated);
}

/** JSON goes on as it was typed, so that no number is rounded. @param {string} text @param {string} place */
function asJson(text, place) {
  try {
    JSON.parse(text);
    return text;
  } catch (error) {
    if (!/^[[{"]/.test(text)) return JSON.stringify(text);
    const cause = /** @type {Error} */ (error).message;
    throw new Error(`${place} starts like JSON, but is not valid JSON: ${cause}. If it is text, put it in quotes`);
  }
}

/** A map if each line is `name = value`, and a list if none is. @param {string} text @param {string} what */
function fromLines(text, what) {
  if (/^[[{]/.test(text)) return asJson(text, `the ${what} field`);
  const lines = text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  const pairs = lines.map((line) => /^([\p{L}\p{N}_.-]+)\s*=\s*(.*)$/u.exec(line)).filter((match) => match !== null);
  if (pairs.length === lines.length) {
    const entries = pairs.map(([, name, value]) => `${JSON.stringify(name)}: ${asJson(value, `\`${name}\``)}`);
    return `{${entries.join(", ")}}`;
  }
  if (pairs.length > 0 || what === "context") throw new Error(`write each line of the ${what} as name = value`);
  return `[${lines.map((line, index) => asJson(line, `argument ${index + 1}`)).join(", ")}]`;
}

/** The request in JSON, with and without its session. */
function read() {
  const field = (/** @type {string} */ name) => String(new FormData(form).get(name)).trim();
  const roles = field("roles")
    .split(",")
    .map((role) => role.trim())
    .filter(Boolean);
  const parts = [
    `"agent": ${JSON.stringify(field("agent"))}`,
    `"action": ${JSON.stringify(field("action"))}`,
    roles.length > 0 && `"roles": ${JSON.stringify(roles)}`,
    field("args") && `"args": ${fromLines(field("args"), "arguments")}`,
    field("context") && `"context": ${fromLines(field("context"), "context")}`,
  ];
  const session = field("session") && `"session": ${JSON.stringify(field("session"))}`;
  const join = (/** @type {unknown[]} */ all) => `{\n  ${all.filter(Boolean).join(",\n  ")}\n}`;
  return { whole: join([...parts, session]), bare: join(parts) };
}

async function tryRequest() {
  triedUnder = null;
  fill(result).classList.remove("outdated");
  fill(outdated);
  const { whole, bare } = read();
  /** @type {{outcome: string, findings: Finding[], rules: string}} */
  const { outcome, findings, rules } = await ask("v1/dry-run", whole);
  /** @type {{decision: string, explanation: string}} */
  const { decision, explanation } = await ask("v1/decide?explain=true", bare);
  const [word, meaning] = OUTCOMES[outcome];
  const request = readJson(whole);
  const asRead = make(
    "div",
    { className: "stack" },
    titled("The request as it was read", make("p", {}, named(request.agent), " asks for ", named(request.action))),
    particulars(request),
    titled("In JSON, where text has quotes", make("pre", {}, whole)),
  );
  const verdict = make(
    "details",
    {},
    make("summary", {}, "Show the verdict of the rules alone"),
    make("p", { className: "hint" }, `It is ${decision} before any check, session or looked-up record.`),
    make("pre", {}, explanation),
  );
  const why = make("div", { className: "stack" }, findings.length > 0 && titled("Why", grounds(findings)), verdict);
  const headline = make("h2", {}, badge(outcome, word), ` ${meaning}`);
  fill(result, make("div", { className: "card stack" }, headline, make("div", { className: "columns" }, asRead, why)));
  headline.scrollIntoView({ block: "nearest" });
  triedUnder = rules;
}

onPress(find("#trial button", HTMLButtonElement), find("#trial .fault", HTMLElement), tryRequest);
