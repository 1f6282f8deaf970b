// Editing the rule files in the browser. The service only tries the draft; it is kept nowhere but in this tab.

/** @import {Names} from "./rules-form.js" */
/** @import {Report} from "./rules-report.js" */
/** @import {Status} from "./service.js" */
import { announce, onPress } from "./messages.js";
import { clearForm, offerNames, readForm, toJson } from "./rules-form.js";
import { showReport } from "./rules-report.js";
import { ask } from "./service.js";
import { fill, find, make, update } from "./show.js";

/** @typedef {{name: string, version: string, saved: string, text: string}} File */

const chooser = find("#draft-file", HTMLSelectElement);
const editor = find("#draft-text", HTMLTextAreaElement);
const result = find("#draft-result", HTMLElement);
const fault = find("#draft-fault", HTMLElement);

/** @type {Map<string, File>} */
const files = new Map();
/** The report on the screen, and whether its patch has been downloaded. @type {{rules: string, isKept: boolean} | null} */
let reported = null;
/** Goes up with each edit, so that a report that comes late is not taken for one of the text as it is now. */
let edits = 0;

/** A text field has only these line ends. The service gives the patch the file's own. @param {string} text */
function withLineFeeds(text) {
  return text.replaceAll("\r\n", "\n");
}

function edited() {
  return [...files.values()].filter((file) => file.text !== file.saved);
}

function showState() {
  const names = edited().map((file) => file.name);
  update(
    find("#draft-state", HTMLElement),
    names.length > 0 ? `Edited: ${names.join(", ")}` : "Nothing is edited yet.",
  );
  find("#draft-discard", HTMLElement).hidden = names.length === 0;
}

function showFile() {
  editor.value = files.get(chooser.value)?.text ?? "";
  showState();
}

/** @param {string} name @param {number} line */
function goTo(name, line) {
  if (!files.has(name)) return;
  chooser.value = name;
  showFile();
  const lines = editor.value.split("\n");
  const before = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
  // Long lines wrap, so the line's place is measured on the text up to it.
  editor.value = lines.slice(0, line).join("\n");
  const hidden = editor.scrollHeight - editor.clientHeight;
  showFile();
  editor.setSelectionRange(before, before + (lines[line - 1]?.length ?? 0));
  editor.scrollTop = hidden > 0 ? hidden + editor.clientHeight / 2 : 0;
  editor.focus();
}

/** A report that no longer holds must not hand out its patch. @param {string} cause */
function outdate(cause) {
  if (!reported) return;
  reported = null;
  result.querySelector(".download")?.remove();
  result.classList.add("outdated");
  result.prepend(make("p", { className: "banner" }, `${cause} Check the draft again.`));
}

function noteEdit() {
  edits += 1;
  outdate("You have edited the draft since this check.");
  showState();
}

/** A file that is edited keeps the version that it started from, so the service can tell if that is gone. */
async function loadFiles() {
  /** @type {{files: {name: string, version: string, text: string}[], names: Names}} */
  const sources = await ask("v1/rule-files", undefined, { seconds: 60 });
  const kept = edited();
  files.clear();
  for (const { name, version, text } of sources.files) {
    files.set(name, { name, version, saved: withLineFeeds(text), text: withLineFeeds(text) });
  }
  for (const file of kept) files.set(file.name, file);
  update(chooser, ...[...files.keys()].map((value) => make("option", { value }, value)));
  offerNames(sources.names);
  showFile();
}

/** @param {{file: string, form: object, new_names: boolean}} [add] */
async function check(add) {
  const [sent, body] = [edits, { files: edited().map(({ name, version, text }) => ({ name, version, text })), add }];
  /** @type {Report} */
  const report = await ask("v1/drafts", toJson(body), { seconds: 120 });
  if (sent !== edits) throw new Error("the text was edited while it was checked; try again");
  if (add && !report.compiles) {
    const [{ file, line, message, help }] = report.diagnostics.first;
    throw new Error(`the rule was not added: ${message}${help ? `; ${help}` : ""} (${file}:${line})`);
  }
  const file = add && files.get(add.file);
  if (file && report.appended) {
    file.text += withLineFeeds(report.appended);
    showFile();
    editor.scrollTop = editor.scrollHeight;
    clearForm();
    find("#draft-form-fold", HTMLDetailsElement).open = false;
  }
  const shown = { rules: report.rules, isKept: false };
  reported = shown;
  result.classList.remove("outdated");
  showReport(result, report, { goTo, onDownload: () => Object.assign(shown, { isKept: true }) });
}

async function discard() {
  if (!confirm("Discard all edits of this draft?")) return;
  for (const file of files.values()) file.text = file.saved;
  edits += 1;
  reported = null;
  fill(result);
  showFile();
  editor.focus();
  announce("The draft is discarded.");
  await loadFiles();
}

/** @param {URLSearchParams} parameters */
export async function open(parameters) {
  await loadFiles();
  if (parameters.has("line")) goTo(parameters.get("draft") ?? "", Number(parameters.get("line")));
}

/** @param {Status} status */
export function follow(status) {
  if (reported && reported.rules !== status.rules) outdate("The rules in force have changed since this check.");
}

chooser.addEventListener("change", showFile);
editor.addEventListener("input", () => {
  const file = files.get(chooser.value);
  if (file) file.text = editor.value;
  noteEdit();
});
onPress(find("#draft-check", HTMLButtonElement), fault, () => check());
onPress(find("#draft-discard", HTMLButtonElement), fault, discard);
onPress(find("#draft-add", HTMLButtonElement), find("#draft-form .fault", HTMLElement), async () => {
  fill(fault);
  await check({ file: chooser.value, ...readForm() });
});
addEventListener("beforeunload", (event) => {
  if (edited().length > 0 && !reported?.isKept) event.preventDefault();
});
