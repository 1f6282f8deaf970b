// The rules in force, each with how often it has decided a call.

/** @import {Worded} from "./rules-wording.js" */
/** @import {Exact, Status} from "./service.js" */
import { link } from "./address.js";
import { pick, showFilters, watchFilters } from "./filters.js";
import { onPress } from "./messages.js";
import * as draft from "./rules-draft.js";
import { ruleCard } from "./rules-wording.js";
import { ask, stamp } from "./service.js";
import { fill, find, make, plural, sentence, time, update } from "./show.js";

/**
 * @typedef {{rules: string, origin: string, draft_fault: string | null, files: string[], matching: Exact,
 *   next: Exact | null, entries: Worded[], definitions: Record<string, Worded>}} Listing
 * @typedef {{decided: Exact, held: Exact, denied: Exact}} Count
 * @typedef {{rules: string, counts: Record<string, Count>,
 *   coverage: {complete: boolean, counting: boolean, from: string | null}}} Counts
 */

const LACKING = "It keeps no comments, definitions, vocabulary or rules for plans, so those are not shown.";
/** @type {Record<string, string>} */
const ORIGINS = {
  bundle: `The service runs from a compiled bundle. ${LACKING} To draft a change, serve the rule files.`,
  changed_files: `The rule files are not those in force, so these rules are read from their compiled form. ${LACKING}`,
};
const COUNTED = ["permission", "obligation", "prohibition", "check"];

const filters = find("#rules-filters", HTMLFormElement);
const list = find("#rules", HTMLElement);
const more = find("#rules-more", HTMLButtonElement);

/** What is on the screen. @type {{query: URLSearchParams, listing?: Listing, stamp?: string} | null} */
let shown = null;
/** @type {Map<HTMLElement, Worded>} */
const countPlaces = new Map();

/** @param {Worded} rule @param {Count | undefined} count */
function countInWords({ kind }, count) {
  if (!count) return kind === "check" ? "Stopped no call" : "Decided no call";
  const [decided, held, denied] = [count.decided, count.held, count.denied].map(Number);
  const parts = [
    held > 0 && `${held.toLocaleString("en")} held`,
    denied > 0 && `${denied.toLocaleString("en")} denied`,
  ];
  const outcomes = parts.filter(Boolean).join(", ");
  return `Decided ${plural(decided, "call")}${outcomes && `: ${outcomes}`}`;
}

/** The rules can be read while the store is down, so a failure here only costs the counts. */
async function showCounts() {
  const [current, note] = [shown, find("#rules-counted", HTMLElement)];
  try {
    /** @type {Counts} */
    const { rules, counts, coverage } = await ask("v1/rule-counts");
    if (!current || current !== shown || rules !== current.listing?.rules) return;
    for (const [place, rule] of countPlaces) update(place, countInWords(rule, counts[rule.rule]));
    const from = !coverage.complete && coverage.from ? [" They start at ", time(coverage.from), "."] : [];
    update(note, "The counts cover the last 30 days, under these very rules.", ...from);
    if (coverage.counting) current.stamp = undefined;
  } catch (error) {
    for (const place of countPlaces.keys()) update(place);
    update(note, sentence(`the calls could not be counted: ${/** @type {Error} */ (error).message}`));
  }
}

/** @param {Listing} listing */
function append(listing) {
  const definitions = new Map(Object.entries(listing.definitions));
  for (const rule of listing.entries) {
    const count = make("span", { className: "rule-count" });
    if (COUNTED.includes(rule.kind)) countPlaces.set(count, rule);
    const href = link("rules", { draft: rule.file, line: String(rule.line) });
    const edit = !listing.draft_fault && make("a", { href, ariaLabel: `Edit ${rule.rule}` }, "Edit");
    list.append(ruleCard(rule, definitions, count, edit));
  }
  more.hidden = listing.next === null;
}

/** @param {Listing} listing @param {URLSearchParams} query */
function showAround({ origin, draft_fault, files, matching }, query) {
  const note = ORIGINS[origin] ?? (draft_fault && sentence(`no change can be drafted here, since ${draft_fault}`));
  update(find("#rules-origin", HTMLElement), note && make("p", { className: "banner" }, note));
  find("#rules-begin", HTMLElement).hidden = draft_fault !== null;
  const options = [
    make("option", { value: "" }, "All files"),
    ...files.map((value) => make("option", { value }, value)),
  ];
  update(find("#rules-filters [name=file]", HTMLElement), ...options);
  showFilters(filters, query);
  update(find("#rules-count", HTMLElement), `${Number(matching).toLocaleString("en")} found`);
  find("#rules-all", HTMLElement).hidden = !query.has("rule");
  const moved = "No rule starts on that line now. The rules may have been edited since.";
  fill(find("#rules-empty", HTMLElement), query.has("rule") ? moved : "No rule fits.").hidden = Number(matching) > 0;
}

/** @param {URLSearchParams} query */
async function load(query) {
  /** @type {NonNullable<typeof shown>} */
  const loading = { query };
  shown = loading;
  /** @type {Listing} */
  const listing = await ask(`v1/rules?${query}`, undefined, { seconds: 60 });
  if (shown !== loading) return;
  loading.listing = listing;
  countPlaces.clear();
  fill(list);
  showAround(listing, query);
  append(listing);
  await showCounts();
}

async function loadMore() {
  const current = shown;
  if (!current?.listing) return;
  /** @type {Listing} */
  const listing = await ask(
    `v1/rules?${new URLSearchParams([...current.query, ["offset", `${current.listing.next}`]])}`,
  );
  if (shown !== current) return;
  if (listing.rules !== current.listing.rules) return load(current.query);
  current.listing = listing;
  const count = list.children.length;
  append(listing);
  const first = list.children[count];
  if (first instanceof HTMLElement) Object.assign(first, { tabIndex: -1 }).focus();
  await showCounts();
}

/** @param {URLSearchParams} parameters */
export async function open(parameters) {
  const isDraft = parameters.has("draft");
  find("#rules-list", HTMLElement).hidden = isDraft;
  find("#draft", HTMLElement).hidden = !isDraft;
  find("#rules-back", HTMLElement).hidden = !isDraft;
  fill(find("#rules-view h1", HTMLElement), isDraft ? "Draft a change" : "Rules");
  if (!isDraft) return load(pick(parameters, ["file", "kind", "text", "rule"]));
  shown = null;
  find("#rules-begin", HTMLElement).hidden = true;
  await draft.open(parameters);
}

/** @param {Status} status */
export async function follow(status) {
  draft.follow(status);
  if (!shown) return;
  const { listing, query } = shown;
  const isMended = listing?.origin === "changed_files" && status.rules_fault === null;
  if (listing?.rules !== status.rules || isMended) return load(query);
  if (shown.stamp === stamp(status)) return;
  shown.stamp = stamp(status);
  await showCounts();
}

watchFilters(filters, "rules");
onPress(more, find("#rules-fault", HTMLElement), loadMore);
