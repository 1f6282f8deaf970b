// The calls that wait for a person, the oldest first.

/** @import {Held} from "./background.js" */
/** @import {Exact, Status} from "./service.js" */
import { link } from "./address.js";
import { Card, refreshCards, withSession } from "./card.js";
import { pick, showFilters, watchFilters } from "./filters.js";
import { onPress } from "./messages.js";
import { showSelection } from "./selection.js";
import { ask, stamp } from "./service.js";
import { fill, find, make, plural, update } from "./show.js";

/**
 * @typedef {{name: string, count: Exact}[]} Names
 * @typedef {{cards: Held[], next: Exact | null, total: Exact, stale: Exact, matching: Exact, agents: Names,
 *   actions: Names, rules: Names}} Queue
 */

const PAGE = 20;
const FILTERS = ["agent", "action", "rule", "text"];

const filters = find("#queue-filters", HTMLFormElement);
const list = find("#queue", HTMLElement);
const counts = find("#queue-count", HTMLElement);
const empty = find("#queue-empty", HTMLElement);
const more = find("#queue-more", HTMLButtonElement);
const tidy = find("#queue-tidy", HTMLButtonElement);

/** By the call that they show, in their order. @type {Map<string, Card>} */
const cards = new Map();
/** What is listed. A slow reply for an earlier one is dropped. */
let listing = { show: "", query: new URLSearchParams(), pages: 1, isLoaded: false };
/** The stamps for which the cards and the count were last read. */
const seen = { cards: "", count: "" };

/** @param {URLSearchParams} parameters */
export function open(parameters) {
  showFilters(filters, parameters);
  listing = { show: parameters.get("show") ?? "", query: pick(parameters, FILTERS), pages: 1, isLoaded: false };
  for (const label of [...filters.querySelectorAll("label")].slice(1)) label.hidden = listing.show === "answered";
  cards.clear();
  fill(list);
  fill(counts, "Loading…");
  more.hidden = true;
  showChanges();
  return refresh();
}

/** @param {Status} status */
export async function follow(status) {
  const now = stamp(status);
  if (seen.cards !== now) await refresh();
  seen.cards = now;
}

/** Keeps the count in the header true while another view is shown. @param {Status} status */
export async function followCount(status) {
  const now = stamp(status);
  if (seen.count !== now) showTotal(await ask("v1/queue?limit=1"));
  seen.count = now;
}

/** @param {Queue} queue */
function showTotal({ total, stale }) {
  const count = Number(total) - Number(stale);
  fill(find("#count", HTMLElement), count.toLocaleString("en")).hidden = count === 0;
  document.title = `${count > 0 ? `(${count}) ` : ""}MELD approvals`;
}

/** As many pages as have been asked for. @param {typeof listing} wanted */
async function readQueue({ show, query, pages }) {
  const path = `v1/queue?${new URLSearchParams([...query, ["stale", String(show === "stale")], ["limit", `${PAGE}`]])}`;
  /** @type {Queue} */
  let queue = await ask(path);
  for (let page = 1; page < pages && queue.next; page++) {
    /** @type {Queue} */
    const rest = await ask(`${path}&after=${queue.next}`);
    queue = { ...rest, cards: [...queue.cards, ...rest.cards] };
  }
  return queue;
}

async function refresh() {
  const wanted = listing;
  const isAnswered = wanted.show === "answered";
  const queue = await readQueue(wanted);
  /** @type {{cards: Held[]}} */
  const { cards: listed } = isAnswered ? await ask("v1/answers?limit=50") : queue;
  const fresh = await Promise.all(listed.filter(({ shown }) => !cards.has(shown)).map(withSession));
  await catchUp(listed);
  if (wanted !== listing) return;
  listing.isLoaded = true;

  const added = fresh.filter(({ shown }) => !cards.has(shown)).map((held) => new Card(held, showChanges));
  for (const card of added) cards.set(card.held.shown, card);
  // A waiting call goes to the end, so that no button moves from under the pointer.
  list[isAnswered ? "prepend" : "append"](...added.map((card) => card.element));
  more.hidden = isAnswered || !queue.next;
  showTotal(queue);
  showCounts(queue);
  offer("agent", queue.agents);
  offer("action", queue.actions);
  offer("rule", queue.rules);
  showChanges();
}

/** Tells each card what has become of its call. @param {Held[]} listed */
async function catchUp(listed) {
  for (const held of listed) cards.get(held.shown)?.take(held);
  const mayChange = (/** @type {Card} */ { held }) =>
    ["pending", "approved"].includes(held.state) && !listed.some(({ shown }) => shown === held.shown);
  await refreshCards([...cards.values()].filter(mayChange));
}

/** @param {Queue} queue */
function showCounts({ total, stale, matching }) {
  const { show, query } = listing;
  const inAll = show === "stale" ? Number(stale) : Number(total) - Number(stale);
  const all = plural(inAll, show === "stale" ? "stale call" : "waiting call");
  const number = query.size > 0 ? `${Number(matching).toLocaleString("en")} of ${all}` : all;
  const staleLink = make("a", { href: link("queue", { show: "stale" }) }, plural(Number(stale), "stale call"));
  if (show === "answered") update(counts, "The latest answers, the newest first. The audit trail has them all.");
  else if (show === "stale" || Number(stale) === 0) update(counts, `${number}, the oldest first.`);
  else update(counts, `${number}, the oldest first. Not counted: `, staleLink, ", held under other rules.");

  if (show === "answered") fill(empty, "No call has been answered lately.");
  else if (query.size > 0 || show === "stale") fill(empty, "No call fits these filters.");
  else fill(empty, "Nothing is waiting. New calls appear here by themselves.");
}

/** @param {string} filter @param {Names} names */
function offer(filter, names) {
  const select = find(`#queue-filters [name=${filter}]`, HTMLSelectElement);
  // Its list may be open.
  if (select === document.activeElement && select.length > 1) return;
  const chosen = select.value;
  const options = names.map(({ name }) => make("option", { value: name }, name));
  if (chosen && !names.some(({ name }) => name === chosen)) options.push(make("option", { value: chosen }, chosen));
  fill(select, select.options[0], ...options).value = chosen;
}

function finished() {
  return listing.show === "" ? [...cards.values()].filter((card) => !card.isAnswerable) : [];
}

function showChanges() {
  const count = finished().length;
  fill(tidy, `Hide ${count} finished`).hidden = count === 0;
  empty.hidden = cards.size > 0 || !listing.isLoaded;
  showSelection([...cards.values()]);
}

watchFilters(filters, "queue");
tidy.addEventListener("click", () => {
  for (const card of finished()) {
    card.element.remove();
    cards.delete(card.held.shown);
  }
  showChanges();
  find("#queue-view h1", HTMLElement).focus();
});
onPress(more, find("#queue-fault", HTMLElement), async () => {
  const last = list.lastElementChild;
  listing.pages++;
  await refresh();
  last?.nextElementSibling?.querySelector("a")?.focus();
});
