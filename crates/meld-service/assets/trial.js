// Asking the rules about a request that is made up.

import { ask } from "./service.js";
import { attempt, badge, find, make } from "./show.js";

/** @type {Record<string, [string, string]>} */
const MEANINGS = {
  PERMITTED: ["allow", "The guard would let this run."],
  FORBIDDEN: ["deny", "The guard would deny this, and nobody could approve it."],
  UNDECIDABLE: ["hold", "The guard would hold this for a person."],
  too_many_steps: ["deny", "The guard would deny this, and nobody could approve it."],
  check_required: ["hold", "The norms permit this, and the guard would first carry out the checks below."],
};

const form = find("#trial", HTMLFormElement);
const result = find("#verdict", HTMLElement);

/** JSON goes on as it was typed, so that no number is rounded. @param {string} text */
function asJson(text) {
  try {
    JSON.parse(text);
    return text;
  } catch {
    return JSON.stringify(text);
  }
}

/** A map if each line is `name = value`, and a list if none is. @param {string} text @param {string} what */
function fromLines(text, what) {
  const lines = text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
  const named = lines.map((line) => /^([\p{L}\p{N}_.-]+)\s*=\s*(.*)$/u.exec(line)).filter((match) => match !== null);
  if (named.length === lines.length) {
    return `{${named.map(([, name, value]) => `${JSON.stringify(name)}: ${asJson(value)}`).join(",")}}`;
  }
  if (named.length > 0 || what === "context") throw new Error(`write each line of the ${what} as name = value`);
  return `[${lines.map(asJson).join(",")}]`;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  result.replaceChildren();
  attempt(find("#trial .fault", HTMLElement), async () => {
    const field = (/** @type {string} */ name) => String(new FormData(form).get(name)).trim();
    const roles = field("roles")
      .split(",")
      .map((role) => role.trim())
      .filter(Boolean);
    const parts = [
      `"agent": ${JSON.stringify(field("agent"))}`,
      `"action": ${JSON.stringify(field("action"))}`,
      `"roles": ${JSON.stringify(roles)}`,
      `"args": ${fromLines(field("args"), "arguments")}`,
      `"context": ${fromLines(field("context"), "context")}`,
    ];
    /** @type {{decision: string, reason: string, explanation: string}} */
    const { decision, reason, explanation } = await ask("v1/decide?explain=true", `{${parts.join(",")}}`);
    const [colour, meaning] = MEANINGS[reason] ?? MEANINGS[decision];
    const verdict = make("p", {}, badge(colour, decision), ` ${meaning}`);
    result.replaceChildren(make("div", { className: "card stack" }, verdict, make("pre", {}, explanation)));
  });
});
