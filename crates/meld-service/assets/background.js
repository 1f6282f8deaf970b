// What a card tells of a held call: what it would do, why it is held, and what came before.

/** @import {Row} from "./record.js" */
/** @import {Exact, Finding, Request} from "./service.js" */
import { link } from "./address.js";
import { lookupList, mainArguments } from "./record.js";
import { grounds, particulars, ruleLink } from "./request.js";
import { make, named, plural, titled } from "./show.js";

/**
 * @typedef {{rule: string, source: string}} Citation
 * @typedef {{check: string, rule: string, max: string, spent: string, left: string, cost: string,
 *   per: Exact | null}} Budget
 * @typedef {{id: string, state: string, by: string | null, because: string | null, expires: string}} Approval
 * @typedef {Approval & {shown: string, stale: boolean, agent: string, action: string, held: string, request: Request,
 *   arguments: {name: string | null, value: unknown}[], effects: Request[], findings: Finding[], norms: Citation[],
 *   doubts: Citation[], lookups: Row["record"]["lookups"] | null, budgets: Budget[], in_session: string | null,
 *   rules: string, earlier_calls?: {calls: (Row & {status: string})[], complete: boolean} | null}} Held
 */

/** @type {[number, string][]} */
const UNITS = [
  [86_400, "day"],
  [3600, "hour"],
  [60, "minute"],
  [1, "second"],
];

/** @param {Exact | null} per */
function period(per) {
  if (per === null) return "in all";
  const [seconds, unit] = UNITS.find(([seconds]) => Number(per) % seconds === 0) ?? [1, "second"];
  return Number(per) === seconds ? `per ${unit}` : `per ${plural(Number(per) / seconds, unit)}`;
}

/** @param {Budget[]} budgets */
export function budgetList(budgets) {
  const item = (/** @type {Budget} */ { check, rule, max, left, cost, per }) => {
    const amount = `${left} of ${max}${check === "limitRate" ? " calls" : ""}`;
    const isOver = Number(cost) > Number(left);
    return make(
      "li",
      {},
      make("p", {}, make("strong", {}, amount), ` left, ${period(per)}`),
      make("meter", { max: Number(max), value: Number(left), ariaHidden: "true" }),
      make("p", { className: "hint" }, `This call would take ${cost}. `, ruleLink(rule)),
      isOver && make("p", { className: "fault" }, "That is more than is left, and an approval does not lift a limit."),
    );
  };
  return budgets.length > 0 && titled("Budget", make("ul", {}, ...budgets.map(item)));
}

/** @param {Citation[]} citations @param {string} digest */
function quotes(citations, digest) {
  const item = (/** @type {Citation} */ { rule, source }) =>
    make("li", {}, make("p", { className: "hint" }, ruleLink(rule, digest)), make("pre", {}, source));
  return make("ul", {}, ...citations.map(item));
}

/** @param {Held} held */
function earlierCalls({ in_session, earlier_calls }) {
  const title = "Earlier in this session";
  if (in_session === null) return null;
  if (!earlier_calls) {
    return titled(
      title,
      make("p", { className: "banner" }, "The earlier calls could not be read. Reload to try again."),
    );
  }
  const { calls, complete } = earlier_calls;
  const item = (/** @type {Row & {status: string}} */ row) =>
    make(
      "li",
      {},
      make("strong", {}, named(row.action ?? "")),
      " ",
      mainArguments(row),
      row.status !== "ok" &&
        make("em", { className: "hint" }, row.status === "failed" ? "(failed)" : "(no result reported)"),
    );
  return titled(
    title,
    make("ol", { className: "earlier" }, ...calls.map(item)),
    make(
      "p",
      { className: "hint" },
      complete ? calls.length === 0 && "Nothing ran before this. " : "Only the latest calls are shown. ",
      make("a", { href: link("audit", { session: in_session }) }, "See all of session ", named(in_session)),
    ),
  );
}

/** @param {Held} held @param {HTMLElement} budgets The place for the budgets, which change while the call waits. */
export function background(held, budgets) {
  const { request, effects, findings, norms, doubts, lookups, rules } = held;
  const call = make(
    "div",
    { className: "stack" },
    particulars(
      request,
      held.arguments.map(({ name, value }, index) => [name ?? `#${index + 1}`, value]),
    ),
    ...effects.map((effect) =>
      titled(
        "An effect that needs approval",
        make("p", {}, make("strong", {}, named(effect.action))),
        make("div", { className: "effect" }, particulars(effect)),
      ),
    ),
    earlierCalls(held),
  );
  const why = make(
    "div",
    { className: "stack" },
    titled("Why it is held", grounds(findings, rules)),
    doubts.length > 0 &&
      titled(
        "Prohibitions in doubt",
        make(
          "p",
          { className: "hint" },
          "The guard cannot tell whether these apply. Approve only if you know that they do not.",
        ),
        quotes(doubts, rules),
      ),
    lookups && lookupList(lookups),
    budgets,
    norms.length > 0 &&
      make(
        "details",
        {},
        make("summary", {}, `Show the ${plural(norms.length, "rule")} behind it`),
        quotes(norms, rules),
      ),
  );
  return make("div", { className: "columns" }, call, why);
}
