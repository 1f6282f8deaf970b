// The form of `meldc author`, as fields. The service turns it into a rule, so no text here is ever taken for syntax.

import { Exact } from "./service.js";
import { fill, find, make, update } from "./show.js";

/**
 * @typedef {{roles: string[], codes: string[], actions: {name: string, parameters: string[]}[]}} Names
 * @typedef {{subject: string, name: string, test: string, value: string}} Condition
 */

/** A known name's option has this before it, so that no name can be taken for one of the other choices. */
const KNOWN = "=";
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;
const SUBJECTS = { arg: "the argument", context: "the context's entry", setting: "the setting" };
const TESTS = {
  "=": "is",
  "!=": "is not",
  ">": "is more than",
  ">=": "is at least",
  "<": "is less than",
  "<=": "is at most",
  in: "is one of",
  "not in": "is none of",
  under: "is of the kind",
  glob: "fits the pattern",
  "not glob": "does not fit the pattern",
  matches: "matches the regular expression",
  mentions: "mentions any of",
  present: "is present",
  "not present": "is absent",
};

const form = find("#draft-form", HTMLFormElement);
const conditions = find("#draft-conditions", HTMLElement);
/** @type {Names} */
let names = { roles: [], codes: [], actions: [] };

/** JSON in which a number has the very digits that were typed. @param {unknown} value @returns {string} */
export function toJson(value) {
  if (value instanceof Exact) return value.digits;
  if (Array.isArray(value)) return `[${value.map(toJson).join()}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${toJson(item)}`).join()}}`;
}

/** @param {Record<string, string>} choices */
function options(choices) {
  return Object.entries(choices).map(([value, text]) => make("option", { value }, text));
}

/** @param {string} name */
function select(name) {
  return find(`#draft-form select[name=${name}]`, HTMLSelectElement);
}

/** @param {string} name */
function input(name) {
  return find(`#draft-form input[name=${name}]`, HTMLInputElement);
}

function parameters() {
  return names.actions.find((action) => KNOWN + action.name === select("action").value)?.parameters ?? [];
}

/** @param {HTMLInputElement} field @param {boolean} isNeeded */
function need(field, isNeeded) {
  field.required = isNeeded;
  if (field.parentElement) field.parentElement.hidden = !isNeeded;
}

/** Shows the fields that the choices so far call for. */
function showFields() {
  for (const name of ["agent", "action", "code"]) need(input(`new-${name}`), select(name).value === "new");
  need(input("glob"), select("action").value === "glob");
  update(find("#draft-parameters", HTMLElement), ...parameters().map((value) => make("option", { value })));
  find("#draft-join", HTMLElement).hidden = conditions.children.length < 2;
  for (const row of conditions.children) {
    need(row.querySelectorAll("input")[1], !row.querySelectorAll("select")[1].value.endsWith("present"));
  }
}

/** @param {Names} offered */
export function offerNames(offered) {
  names = offered;
  /** @type {(name: string, known: string[], others: Record<string, string>) => void} */
  const offer = (name, known, others) => {
    const choices = known.map((text) => make("option", { value: KNOWN + text }, text));
    update(select(name), ...options({ "": "Choose…" }), ...choices, ...options({ ...others, new: "A new name…" }));
  };
  offer("agent", names.roles, { any: "Any agent" });
  const actions = names.actions.map((action) => action.name);
  offer("action", actions, { any: "Any action", glob: "Those that fit a pattern…" });
  offer("code", names.codes, { axiom: "None, so nothing overrules it" });
  showFields();
}

function addCondition() {
  const name = make("input", { required: true, autocomplete: "off" });
  name.setAttribute("list", "draft-parameters");
  const subject = make("select", {}, ...options(SUBJECTS));
  const remove = make("button", { type: "button", className: "quiet" }, "Remove");
  const row = make(
    "div",
    { className: "row", role: "group", ariaLabel: "Condition" },
    make("label", {}, "When", subject),
    make("label", {}, "Named", name),
    make("label", {}, "Test", make("select", {}, ...options(TESTS))),
    make("label", {}, "Value", make("input", { autocomplete: "off" })),
    remove,
  );
  remove.addEventListener("click", () => {
    row.remove();
    showFields();
    find("#draft-condition", HTMLElement).focus();
  });
  conditions.append(row);
  showFields();
  subject.focus();
}

/** Digits are a number, unless they stand in double quotes. @param {string} text */
function constant(text) {
  if (NUMBER.test(text)) return new Exact(text);
  return /^".*"$/.test(text) ? text.slice(1, -1) : text;
}

/** @param {string} test @param {string} value */
function operand(test, value) {
  const items = value.split(",").map((item) => item.trim());
  if (test === "present") return undefined;
  if (test === "glob") return { glob: value };
  if (test === "in") return items.filter(Boolean).map(constant);
  if (test === "mentions") return items.filter(Boolean);
  return ["under", "matches"].includes(test) ? value : constant(value);
}

/** @param {Condition} condition @returns {object} */
function asTest({ subject, name, test, value }) {
  if (test.startsWith("not ")) return { not: asTest({ subject, name, test: test.slice(4), value }) };
  return { left: { [subject]: name }, test: test === "glob" ? "matches" : test, right: operand(test, value) };
}

/** A pattern makes an exception to a wider rule, where a condition would tie with it. So one is used if it can be. */
function readConditions() {
  const isAll = select("join").value === "all" || conditions.children.length < 2;
  const args = new Map();
  const tests = [];
  for (const row of conditions.children) {
    const [subject, test] = Array.from(row.querySelectorAll("select"), (field) => field.value);
    const [name, value] = Array.from(row.querySelectorAll("input"), (field) => field.value.trim());
    const isFree = subject === "arg" && parameters().includes(name) && !args.has(name);
    if (isAll && isFree && ["under", "glob"].includes(test)) args.set(name, operand(test, value));
    else tests.push(asTest({ subject, name, test, value }));
  }
  return { args: args.size > 0 ? Object.fromEntries(args) : undefined, when: isAll ? tests : [{ any: tests }] };
}

/** @param {string} name */
function chosen(name) {
  const { value } = select(name);
  if (value === "any") return { any: true };
  if (value === "glob") return { glob: input("glob").value.trim() };
  return value === "new" ? input(`new-${name}`).value.trim() : value.slice(KNOWN.length);
}

export function readForm() {
  const overrides = input("overrides").value.split(",");
  const filled = {
    modality: select("modality").value,
    ...(select("code").value === "axiom" ? { axiom: true } : { code: chosen("code") }),
    agent: chosen("agent"),
    action: chosen("action"),
    ...readConditions(),
    id: input("rule-id").value.trim() || undefined,
    overrides: overrides.map((id) => id.trim()).filter(Boolean),
    because: input("because").value.trim(),
  };
  return { form: filled, new_names: ["agent", "action", "code"].some((name) => select(name).value === "new") };
}

export function clearForm() {
  form.reset();
  fill(conditions);
  showFields();
}

form.addEventListener("change", showFields);
find("#draft-condition", HTMLElement).addEventListener("click", addCondition);
