// Who answers, and why. With tokens, the token says who.

import { find } from "./show.js";

const NAME = "meld-name";

const signer = find("#signer", HTMLElement);
const by = find("#by", HTMLInputElement);

/** Whether the field has more than spaces. If not, the browser points to it. @param {HTMLInputElement} field */
function isFilled(field) {
  if (field.value.trim() === "") field.value = "";
  field.required = true;
  return field.reportValidity();
}

/** The fields of an answer, or null if one is missing. @param {HTMLInputElement} reason */
export function signature(reason) {
  if (signer.hidden) return isFilled(reason) ? { because: reason.value } : null;
  return isFilled(by) && isFilled(reason) ? { because: reason.value, by: by.value.trim() } : null;
}

by.value = localStorage.getItem(NAME) ?? "";
by.addEventListener("input", () => localStorage.setItem(NAME, by.value));
