// One row of the audit trail.

/** @import {Exact, Finding, Request} from "./service.js" */
import { cardLink, link } from "./address.js";
import { grounds, particulars, ruleLink } from "./request.js";
import { badge, make, named, time, titled, withCode } from "./show.js";

/**
 * @typedef {{table: string, key: string, found: boolean}} Lookup
 * @typedef {{request?: Request, redacted?: boolean, verdict?: {decision: string, norms: string[]},
 *   findings?: Finding[], effects?: {request: Request}[], effect_count?: Exact, lookups?: Lookup[], rules?: string,
 *   hash?: string}} AuditRecord
 * @typedef {{number: Exact, time: string, event: string, outcome: string | null, shadow: boolean,
 *   agent: string | null, session: string | null, action: string | null,
 *   arguments: {name: string | null, text: string, cut: boolean}[], more_arguments: Exact, reason: string,
 *   approval: string | null, call: Exact | null, record: AuditRecord}} Row
 */

/** For each outcome or event, its colour and its word. @type {Record<string, [string, string]>} */
const BADGES = {
  allow: ["allow", "Allowed"],
  hold: ["hold", "Held"],
  ask: ["hold", "Put to user"],
  deny: ["deny", "Denied"],
  approved: ["allow", "Answer: yes"],
  denied: ["deny", "Answer: no"],
  rules: ["other", "New rules"],
  budget_reset: ["other", "Budget reset"],
  proposed: ["other", "Proposed"],
  accepted: ["other", "Accepted"],
  rejected: ["other", "Rejected"],
  pruned: ["other", "Pruned"],
  skipped: ["other", "Skipped"],
  seen: ["other", "Event"],
  resolved: ["other", "Status told"],
  session_reset: ["other", "Session reset"],
};

const TO_THE_SECOND = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** The first arguments in one line, which says what it leaves out. @param {Row} row */
export function mainArguments(row) {
  const note = (/** @type {string} */ text) => make("em", { className: "hint" }, text);
  const item = (/** @type {Row["arguments"][0]} */ { name, text, cut }) =>
    make(
      "span",
      {},
      name !== null && make("span", { className: "hint" }, named(name), ": "),
      named(text),
      cut && note(" (cut)"),
      " ",
    );
  const rest = Number(row.more_arguments) > 0 && note(`and ${row.more_arguments} more`);
  return make("span", { className: "gist" }, ...row.arguments.map(item), rest);
}

/** @param {Lookup[]} lookups */
export function lookupList(lookups) {
  const item = (/** @type {Lookup} */ { table, key, found }) =>
    make("li", {}, make("code", {}, named(key)), " in ", named(table), !found && ", which has no such record");
  return lookups.length > 0 && titled("Records that the rules read", make("ul", {}, ...lookups.map(item)));
}

/** @param {Row} row */
function details({ number, session, approval, call, record }) {
  const { request, redacted, verdict, findings, effects = [], effect_count, lookups = [], rules, hash } = record;
  const hint = (/** @type {string} */ text) => make("p", { className: "hint" }, text);
  const effect = (/** @type {{request: Request}} */ { request }) =>
    titled("An effect of it", make("p", {}, make("strong", {}, named(request.action))), particulars(request));
  const what = make(
    "div",
    { className: "stack" },
    request && particulars(request),
    redacted && hint("Something in this call is masked or cut in the record."),
    ...effects.map(effect),
    Number(effect_count) > effects.length && hint(`The record lists ${effects.length} of its ${effect_count} effects.`),
  );
  const why = make(
    "div",
    { className: "stack" },
    findings && titled("Why", grounds(findings, rules)),
    verdict &&
      titled(
        "Verdict of the rules, before any check",
        make("p", {}, verdict.decision, ...verdict.norms.flatMap((rule) => [" ", ruleLink(rule, rules)])),
      ),
    lookupList(lookups),
  );
  const links = make(
    "p",
    { className: "links" },
    call && make("a", { href: link("audit", { record: `${call}` }) }, `The call that was answered, record ${call}`),
    approval && make("a", { href: cardLink(approval) }, `Card no. ${approval}`),
    session !== null && make("a", { href: link("audit", { session }) }, "Session ", named(session)),
    make("a", { href: link("audit", { record: `${number}` }) }, `Link to record ${number}`),
  );
  return make(
    "div",
    { className: "stack" },
    (request || findings) && make("div", { className: "columns" }, what, why),
    links,
    hint([rules && `Rules ${rules}`, hash && `Hash ${hash}`].filter(Boolean).join(" · ")),
  );
}

/** @param {Row} row @param {boolean} isOpen */
export function drawRow(row, isOpen) {
  const [colour, word] = BADGES[row.outcome ?? row.event] ?? ["other", row.event];
  const { agent, action, shadow, reason } = row;
  const subject = make(
    "span",
    {},
    agent && make("span", {}, named(agent), " · "),
    action && make("strong", {}, named(action), " "),
    mainArguments(row),
  );
  const why = make(
    "span",
    { className: agent || action ? "hint" : "" },
    shadow && row.outcome && make("strong", {}, "Shadow mode, not enforced. "),
    ...withCode(reason),
  );
  const summary = make(
    "summary",
    {},
    make("span", { className: "hint" }, time(row.time, TO_THE_SECOND)),
    badge(colour, word),
    make("span", { className: "what" }, (agent || action) && subject, why),
  );
  const folded = make("details", { className: "record", open: isOpen }, summary);
  // Most rows are never opened.
  folded.addEventListener("toggle", () => folded.append(details(row)), { once: true });
  return make("li", {}, folded);
}
