// What the service found when it tried a draft.

/** @import {Worded} from "./rules-wording.js" */
/** @import {Exact, Request} from "./service.js" */
/** @import {Child} from "./show.js" */
import { link } from "./address.js";
import { gist } from "./request.js";
import { ruleCard } from "./rules-wording.js";
import { badge, fill, make, named, plural, sentence, time, withCode } from "./show.js";

/**
 * @template Item
 * @typedef {{count: Exact, first: Item[]}} Listed
 */
/**
 * @typedef {{severity: string, message: string, file: string, line: Exact, help: string | null,
 *   labels: {message: string, file: string, line: Exact}[]}} Diagnostic
 * @typedef {{decision: string, checks?: string[]}} Verdict
 * @typedef {{record: Exact, time: string, request: Request, redacted: boolean, before: Verdict, after: Verdict}} Changed
 * @typedef {{tried: Exact, since: string | null, complete: boolean, changed: Listed<Changed>, cannot_tell: Exact,
 *   redacted: Exact, fault: string | null}} Replay
 * @typedef {{passed: Exact, failed: Listed<Diagnostic>, not_run: Exact}} Tests
 * @typedef {{rules: string, appended: string | null, compiles: boolean, diagnostics: Listed<Diagnostic>,
 *   added: Listed<Worded>, removed: Listed<Worded>, tests: Tests | null, replay: Replay | null, patch: string | null,
 *   folder: string}} Report
 * @typedef {{goTo(file: string, line: number): void, onDownload(): void}} Actions
 */

const PATCH_NAME = "rules.patch";
/** @type {Record<string, string>} */
const COLOURS = { PERMITTED: "allow", UNDECIDABLE: "hold", FORBIDDEN: "deny" };
/** @type {Record<string, string>} */
const CHECKS = {
  requireApproval: "approval",
  limitRate: "a rate limit",
  limitBudget: "a budget",
  screenContent: "a screen",
  styleGate: "a style gate",
};

/** The address of the last patch, which holds its memory until it is revoked. */
let patchAddress = "";

/** @template Item @param {Listed<Item>} listed @param {(item: Item) => Child} show */
function listOf({ count, first }, show) {
  const rest = Number(count) - first.length;
  const items = first.map((item) => make("li", {}, show(item)));
  if (rest > 0) items.push(make("li", { className: "hint" }, `And ${rest.toLocaleString("en")} more.`));
  return items.length > 0 && make("ul", {}, ...items);
}

/** @param {string} title @param {Child[]} children */
function part(title, ...children) {
  return make("div", { className: "draft-part" }, make("h3", {}, title), ...children);
}

/** @param {Diagnostic} diagnostic @param {Actions} actions */
function problem({ severity, message, file, line, help, labels }, { goTo }) {
  const place = make("button", { type: "button", className: "quiet" }, `${file}:${line}`);
  place.addEventListener("click", () => goTo(file, Number(line)));
  const notes = labels.map((label) => `${label.file}:${label.line}: ${label.message}`);
  return make(
    "div",
    {},
    make("p", {}, severity === "error" ? badge("deny", "Error") : badge("hold", "Warning"), " ", place),
    make("p", {}, ...withCode(sentence(message))),
    ...[...notes, help && sentence(help)].map((note) => note && make("p", { className: "hint" }, ...withCode(note))),
  );
}

/** @param {Tests} tests @param {Actions} actions */
function testsPart({ passed, failed, not_run }, actions) {
  const left = Number(not_run) > 0 ? ` There was no time to run ${not_run} more.` : "";
  const isEmpty = Number(passed) + Number(failed.count) === 0;
  const tally = isEmpty ? "The rules have no tests." : `${passed} passed, ${failed.count} failed.${left}`;
  return part(
    "Tests",
    make("p", {}, tally),
    listOf(failed, (failure) => problem(failure, actions)),
  );
}

/** @param {Verdict} verdict */
function verdict({ decision, checks = [] }) {
  const after = decision === "FORBIDDEN" ? [] : checks.map((check) => CHECKS[check] ?? check);
  return make(
    "span",
    {},
    badge(COLOURS[decision] ?? "other", decision),
    after.length > 0 && ` with ${after.join(", ")}`,
  );
}

/** @param {Changed} changed */
function changedCall({ record, time: moment, request, redacted, before, after }) {
  const recordLink = make("a", { href: link("audit", { record: String(record) }) }, `Record ${record}`);
  return make(
    "div",
    { className: "columns draft-call" },
    make(
      "div",
      {},
      make("p", {}, named(request.agent), " ", make("strong", {}, named(request.action)), " ", gist(request)),
      make("p", { className: "hint" }, recordLink, ", ", time(moment), redacted && ". Its copy is masked or cut."),
    ),
    make("div", {}, make("p", {}, "Now: ", verdict(before)), make("p", {}, "In the draft: ", verdict(after))),
  );
}

/** @param {Replay} replay */
function replayPart({ tried, since, complete, changed, cannot_tell, redacted, fault }) {
  const tally = `${changed.count} of ${plural(Number(tried), "recorded call")} would get another verdict or other checks.`;
  const untold = "cannot be told: the rules read earlier calls, records or context that the trail does not keep.";
  const masked = "could only be tried as recorded, with a part masked or cut.";
  return part(
    "Recorded calls",
    make("p", {}, tally, ...(!complete && since ? [" Only the calls since ", time(since), " were tried."] : [])),
    Number(cannot_tell) > 0 && make("p", { className: "banner" }, `${plural(Number(cannot_tell), "call")} ${untold}`),
    Number(redacted) > 0 && make("p", { className: "hint" }, `${plural(Number(redacted), "call")} ${masked}`),
    fault && make("p", { className: "banner" }, sentence(`the trail could not be read to its end: ${fault}`)),
    listOf(changed, changedCall),
    make("p", { className: "hint" }, "Checks are not carried out here, so a new amount for a limit shows no change."),
  );
}

/** @param {string} patch @param {string} folder @param {Actions} actions */
function patchPart(patch, folder, { onDownload }) {
  URL.revokeObjectURL(patchAddress);
  patchAddress = URL.createObjectURL(new Blob([patch], { type: "text/x-diff" }));
  const save = make("button", { type: "button", className: "primary" }, "Download the patch");
  save.addEventListener("click", () => {
    make("a", { href: patchAddress, download: PATCH_NAME }).click();
    onDownload();
  });
  const steps = ["Nothing has changed yet. Whoever keeps the rules runs ", make("code", {}, `git apply ${PATCH_NAME}`)];
  const element = part(
    "Patch",
    make("p", {}, ...steps, " in the folder ", make("code", {}, folder), "."),
    make("details", {}, make("summary", {}, "Show the patch"), make("pre", {}, patch)),
    save,
  );
  element.classList.add("download");
  return element;
}

/** @param {Report} report @returns {[string, string]} */
function headline({ compiles, tests, patch }) {
  const failed = Number(tests?.failed.count ?? 0);
  if (!compiles) return ["deny", "The draft has errors"];
  if (failed > 0) return ["deny", `The draft fails ${plural(failed, "test")}`];
  return patch ? ["allow", "The draft has no errors"] : ["other", "The draft changes nothing"];
}

/** @param {HTMLElement} place @param {Report} report @param {Actions} actions */
export function showReport(place, report, actions) {
  const { diagnostics, added, removed, tests, replay, patch, folder } = report;
  const title = make("h2", { tabIndex: -1 }, badge(...headline(report)));
  /** @type {<Item>(title: string, listed: Listed<Item>, show: (item: Item) => Child) => Child} */
  const ifAny = (title, listed, show) => Number(listed.count) > 0 && part(title, listOf(listed, show));
  const card = make(
    "div",
    { className: "card stack" },
    title,
    ifAny("Errors and warnings", diagnostics, (diagnostic) => problem(diagnostic, actions)),
    ifAny("The draft adds", added, (rule) => ruleCard(rule, new Map())),
    ifAny("The draft removes", removed, (rule) => ruleCard(rule, new Map())),
    tests && testsPart(tests, actions),
    replay && replayPart(replay),
    patch && patchPart(patch, folder, actions),
  );
  fill(place, card);
  title.focus({ preventScroll: true });
  card.scrollIntoView({ block: "start" });
}
