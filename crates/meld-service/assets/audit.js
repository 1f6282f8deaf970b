// The audit trail, the newest record first.

/** @import {Row} from "./record.js" */
/** @import {Exact, Status} from "./service.js" */
import { current } from "./address.js";
import { offerNames, pick, showFilters, watchFilters } from "./filters.js";
import { onPress } from "./messages.js";
import { drawRow } from "./record.js";
import { ask } from "./service.js";
import { fill, find, plural, update } from "./show.js";

/** @typedef {{rows: Row[], next: Exact | null, latest: Exact}} Trail */

const OUTCOMES = ["allow", "ask", "hold", "deny"];
/** Past so many rows, new ones are added only when they are asked for. */
const MAX_ROWS = 1000;

const filters = find("#audit-filters", HTMLFormElement);
const list = find("#records", HTMLElement);
const more = find("#audit-more", HTMLButtonElement);
const newest = find("#audit-newest", HTMLButtonElement);
const fault = find("#audit-fault", HTMLElement);

/**
 * The search that is shown, and how far it has come. A slow reply for an earlier one is dropped.
 * @type {{query: URLSearchParams, next: Exact | null, latest: number, head?: string | null}}
 */
let search = { query: new URLSearchParams(), next: null, latest: 0 };

/** @param {URLSearchParams} parameters */
function queryFor(parameters) {
  const record = Number(parameters.get("record"));
  if (record > 0) return new URLSearchParams({ after: `${record - 1}`, before: `${record + 1}` });
  const query = pick(parameters, ["agent", "action", "session", "since", "until", "text"]);
  const show = parameters.get("show");
  if (show) query.set(OUTCOMES.includes(show) ? "outcome" : "event", show);
  query.set("limit", "50");
  return query;
}

/** @param {URLSearchParams} parameters */
export async function open(parameters) {
  showFilters(filters, parameters);
  /** @type {typeof search} */
  const wanted = { query: queryFor(parameters), next: null, latest: 0 };
  search = wanted;
  fill(list);
  fill(fault);
  fill(find("#audit-count", HTMLElement), "Loading…");
  more.hidden = newest.hidden = find("#audit-empty", HTMLElement).hidden = true;
  find("#audit-all", HTMLElement).hidden = parameters.size === 0;
  /** @type {Trail} */
  const { rows, next, latest } = await ask(`v1/trail?${wanted.query}`);
  if (wanted !== search) return;
  Object.assign(search, { next, latest: Number(latest) });
  fill(list, ...rows.map((row) => drawRow(row, parameters.has("record"))));
  showCount();
  if (!filters.contains(document.activeElement)) await offerNames();
}

/** @param {Status} status */
export async function follow({ head }) {
  const wanted = search;
  if (wanted.head === head || wanted.query.has("before") || !newest.hidden) return;
  /** @type {Trail} */
  const { rows, next, latest } = await ask(`v1/trail?${wanted.query}&after=${wanted.latest}`);
  if (wanted !== search) return;
  // The store has been replaced.
  if (Number(latest) < wanted.latest) return open(current().parameters);
  // Adding only some of the new records would leave a gap.
  if (next || list.childElementCount + rows.length > MAX_ROWS) {
    newest.hidden = rows.length === 0 && !next;
    return;
  }
  Object.assign(search, { head, latest: Number(latest) });
  list.prepend(...rows.map((row) => drawRow(row, false)));
  showCount();
}

async function showOlder() {
  const wanted = search;
  /** @type {Trail} */
  const { rows, next } = await ask(`v1/trail?${wanted.query}&before=${wanted.next}`);
  if (wanted !== search) return;
  search.next = next;
  const added = rows.map((row) => drawRow(row, false));
  list.append(...added);
  added[0]?.querySelector("summary")?.focus();
  showCount();
}

function showCount() {
  const count = list.childElementCount;
  const words = search.next
    ? `${plural(count, "record")} so far. Older ones have not been searched.`
    : `${plural(count, "record")}.`;
  update(find("#audit-count", HTMLElement), words);
  more.hidden = !search.next;
  find("#audit-empty", HTMLElement).hidden = count > 0 || search.next !== null;
}

watchFilters(filters, "audit");
onPress(more, fault, showOlder);
newest.addEventListener("click", () => {
  find("#audit-view h1", HTMLElement).focus();
  dispatchEvent(new Event("filter"));
});
