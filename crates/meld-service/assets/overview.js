// What the guard has done lately, and which rules and agents have the most refusals.

/** @import {Outcome, Step} from "./chart.js" */
/** @import {Exact, Status} from "./service.js" */
import { link } from "./address.js";
import { chart, NAMES, table } from "./chart.js";
import { pick, showFilters, watchFilters } from "./filters.js";
import { ruleLink } from "./request.js";
import { ask, stamp } from "./service.js";
import { fill, find, make, named, plural, time, update } from "./show.js";

/**
 * @typedef {{held: Exact, denied: Exact}} Refusals
 * @typedef {{since: string, step: Exact, steps: Step[], totals: Record<Outcome, Exact>, shadow: Exact,
 *   rules: (Refusals & {rule: string, source: string | null})[], agents: (Refusals & {agent: string})[],
 *   coverage: {complete: boolean, counting: boolean, from: string | null}}} Overview
 */

const filters = find("#overview-filters", HTMLFormElement);
const place = (/** @type {string} */ name) => find(`#overview-${name}`, HTMLElement);

/** What is shown. A slow reply for an earlier period is dropped. @type {{query: URLSearchParams, seen?: string}} */
let shown = { query: new URLSearchParams() };

/** @param {URLSearchParams} parameters */
export async function open(parameters) {
  showFilters(filters, parameters);
  shown = { query: pick(parameters, ["range"]) };
  find("#overview", HTMLElement).hidden = true;
  await refresh();
}

/** @param {Status} status */
export async function follow(status) {
  const [wanted, now] = [shown, stamp(status)];
  if (wanted.seen !== now && (await refresh())) wanted.seen = now;
}

/** Whether the counts are final. */
async function refresh() {
  const wanted = shown;
  /** @type {Overview} */
  const overview = await ask(`v1/overview?${wanted.query}`);
  if (wanted === shown) draw(overview);
  return !overview.coverage.counting;
}

/** @param {Overview} overview */
function draw({ since, step, steps, totals, shadow, rules, agents, coverage }) {
  /** @type {Outcome[]} */
  const outcomes = Number(totals.ask) > 0 ? ["allow", "ask", "hold", "deny"] : ["allow", "hold", "deny"];
  const total = (/** @type {Outcome} */ outcome) =>
    make(
      "a",
      { className: "card", href: link("audit", { show: outcome, since }) },
      make("span", { className: `key series-${outcome}` }, NAMES[outcome]),
      make("strong", {}, Number(totals[outcome]).toLocaleString("en")),
    );
  const note = (/** @type {(Node | string)[]} */ ...words) => make("p", { className: "banner" }, ...words);
  update(
    place("notes"),
    coverage.counting && note("The service is still counting, so these numbers will grow."),
    !coverage.complete &&
      !coverage.counting &&
      coverage.from &&
      note("Only calls from ", time(coverage.from), " on are counted."),
    Number(shadow) > 0 && note(`Shadow mode let ${plural(Number(shadow), "call")} run, whatever the outcome shown.`),
  );
  update(place("totals"), ...outcomes.map(total));
  fill(place("chart"), chart(steps, outcomes, Number(step)));
  update(place("table"), table(steps, outcomes));
  rank("rules", rules, ({ rule, source }) =>
    source === null ? [make("span", {}, `${rule}, of earlier rules`)] : [ruleLink(rule), make("pre", {}, source)],
  );
  rank("agents", agents, ({ agent }) => [make("a", { href: link("audit", { agent, since }) }, named(agent))]);
  find("#overview", HTMLElement).hidden = false;
}

/** @template {Refusals} Item @param {string} name @param {Item[]} items @param {(item: Item) => Node[]} describe */
function rank(name, items, describe) {
  const sum = (/** @type {Refusals} */ { held, denied }) => Number(held) + Number(denied);
  const row = (/** @type {Item} */ item) => {
    const [title, ...rest] = describe(item);
    const count = (/** @type {Exact} */ number, /** @type {string} */ word) =>
      Number(number) > 0 ? [`${Number(number).toLocaleString("en")} ${word}`] : [];
    const counts = [...count(item.held, "held"), ...count(item.denied, "denied")].join(", ");
    const part = (/** @type {string} */ outcome, /** @type {Exact} */ number) => {
      const bar = make("span", { className: `series-${outcome}` });
      bar.style.width = `${(100 * Number(number)) / Math.max(...items.map(sum))}%`;
      return bar;
    };
    return make(
      "li",
      {},
      make("p", { className: "heading" }, title, make("span", { className: "hint" }, counts)),
      make("div", { className: "share" }, part("hold", item.held), part("deny", item.denied)),
      ...rest,
    );
  };
  const none = make("p", { className: "hint" }, "None in this period.");
  update(place(name), items.length > 0 ? make("ol", {}, ...items.map(row)) : none);
}

watchFilters(filters, "overview");
