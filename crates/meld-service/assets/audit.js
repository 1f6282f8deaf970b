// The audit trail, the newest record first.

/** @import {Exact, Finding, Request} from "./service.js" */
import { ask } from "./service.js";
import { attempt, badge, find, grounds, make, particulars, time, titled } from "./show.js";

/**
 * @typedef {{number: Exact, time: string, event: string, agent?: string, outcome?: string, shadow?: boolean,
 *   request?: Request, verdict?: {decision: string, reason: string, norms: string[]}, findings?: Finding[],
 *   effects?: {request: Request}[], approval?: string, correction?: string, by?: string, because?: string,
 *   rules?: string, pruned?: {number: Exact}, session?: string, resolved?: string, hash: string}} AuditRecord
 */

/** For each outcome or event, its colour and its word. @type {Record<string, [string, string]>} */
const BADGES = {
  allow: ["allow", "Allowed"],
  hold: ["hold", "Held"],
  ask: ["hold", "Asked the user"],
  deny: ["deny", "Denied"],
  approved: ["allow", "Approved"],
  denied: ["deny", "Turned down"],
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

const filters = find("#filters", HTMLFormElement);
const rows = find("#records", HTMLElement);
const more = find("#audit-more", HTMLButtonElement);

/** The search that is shown. A slow answer to an earlier one is dropped. */
let search = new URLSearchParams();

export function refreshAudit() {
  const { kind, ...texts } = Object.fromEntries(new FormData(filters));
  search = new URLSearchParams(`${kind}&limit=50`);
  for (const [name, text] of Object.entries(texts)) if (text) search.set(name, String(text).trim());
  return fetchPage(search);
}

/** @param {URLSearchParams} query */
async function fetchPage(query) {
  more.hidden = true;
  /** @type {{records: AuditRecord[], next: Exact | null}} */
  const { records, next } = await ask(`v1/audit?${query}`);
  if (query !== search) return;
  if (!query.has("before")) rows.replaceChildren();
  const added = records.map(row);
  rows.append(...added);
  if (query.has("before")) added[0]?.querySelector("summary")?.focus();
  query.set("before", String(next));
  more.hidden = !next;
  find("#audit-empty", HTMLElement).hidden = rows.childElementCount > 0 || Boolean(next);
}

/** @param {AuditRecord} record */
function headline({ event, pruned, request, approval, correction, by, because, rules, session, resolved }) {
  if (request) return request.action || "A request that could not be read";
  if (event === "skipped") return "A number whose record was never committed";
  if (pruned) return `Records up to no. ${pruned.number.digits}${by ? `, by ${by}` : ""}`;
  const inSession = resolved ? `Record ${resolved}` : session && `Session ${session}`;
  const subject = approval ? `No. ${approval}` : (correction ?? inSession ?? (by ? "All budgets" : `Digest ${rules}`));
  return [subject, by && `, by ${by}`, because && `: ${because}`].filter(Boolean).join("");
}

/** @param {AuditRecord} record */
function row(record) {
  const { request, verdict, findings, effects = [], approval, rules, hash } = record;
  const [colour, word] = BADGES[record.outcome ?? record.event] ?? ["other", record.event];
  const details = make(
    "div",
    { className: "stack" },
    request && particulars(request),
    ...effects.map(({ request }) => titled(`Effect: ${request.action}`, particulars(request))),
    verdict &&
      titled(
        "What the norms said, before any check",
        make("p", {}, `${verdict.decision} (${verdict.reason}) ${verdict.norms.join(", ")}`),
      ),
    findings && titled("Grounds", grounds(findings)),
    make(
      "p",
      { className: "hint" },
      approval && `Approval no. ${approval} · `,
      rules && `Rules ${rules} · `,
      `Hash ${hash}`,
    ),
  );
  return make(
    "tr",
    {},
    make("td", {}, record.number.digits),
    make("td", {}, time(record.time)),
    make("td", {}, badge(colour, record.shadow ? `${word}, in shadow mode` : word)),
    make("td", {}, make("bdi", {}, record.agent)),
    make("td", {}, make("details", {}, make("summary", {}, make("bdi", {}, headline(record))), details)),
  );
}

const notice = find("#notice", HTMLElement);
filters.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(notice, refreshAudit);
});
more.addEventListener("click", () => attempt(notice, () => fetchPage(search)));
