// A form of filters writes the address, and the view is then opened from that.

import { link, remember } from "./address.js";
import { ask } from "./service.js";
import { fill, find, make } from "./show.js";

const TYPING_MILLISECONDS = 400;

/** @param {HTMLFormElement} form */
function fieldsOf(form) {
  return [...form.querySelectorAll("input"), ...form.querySelectorAll("select")];
}

/** A time is typed in the browser's zone, and is in UTC in the address. @param {HTMLInputElement | HTMLSelectElement} field */
function read(field) {
  if (field.type === "datetime-local") return field.value && new Date(field.value).toISOString();
  return field instanceof HTMLSelectElement ? field.value : field.value.trim();
}

/** @param {string} moment */
function asLocal(moment) {
  const date = new Date(moment);
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** @param {HTMLFormElement} form @param {URLSearchParams} parameters */
export function showFilters(form, parameters) {
  for (const field of fieldsOf(form)) {
    const value = parameters.get(field.name) ?? "";
    if (read(field) === value) continue;
    if (field instanceof HTMLSelectElement && ![...field.options].some((option) => option.value === value)) {
      field.append(make("option", { value }, value));
    }
    field.value = field.type === "datetime-local" ? asLocal(value) : value;
  }
}

/** @param {HTMLFormElement} form @param {string} view */
export function watchFilters(form, view) {
  let timer = 0;
  function apply() {
    clearTimeout(timer);
    if (!form.checkVisibility()) return;
    const parameters = new URLSearchParams();
    for (const field of fieldsOf(form)) if (read(field)) parameters.set(field.name, read(field));
    if (link(view, parameters) === (location.hash || `#${view}`)) return;
    remember(view, parameters);
    dispatchEvent(new Event("filter"));
  }
  // A text field reports its change when it loses the focus, which may be just after a link has changed the address.
  form.addEventListener("change", ({ target }) => target instanceof HTMLSelectElement && apply());
  addEventListener("hashchange", () => clearTimeout(timer));
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(apply, TYPING_MILLISECONDS);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply();
  });
}

/** The parameters with these names that are set. @param {URLSearchParams} parameters @param {string[]} names */
export function pick(parameters, names) {
  return new URLSearchParams([...parameters].filter(([name, value]) => value && names.includes(name)));
}

/** Fills the lists that the fields for an agent and an action suggest from. */
export async function offerNames() {
  /** @type {{agents: string[], actions: string[]}} */
  const { agents, actions } = await ask("v1/names");
  fill(find("#known-agents", HTMLElement), ...agents.map((value) => make("option", { value })));
  fill(find("#known-actions", HTMLElement), ...actions.map((value) => make("option", { value })));
}
