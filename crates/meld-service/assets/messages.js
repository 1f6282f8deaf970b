// Telling the person what happened, and keeping buttons off while the service cannot take them.

/** @import {Child} from "./show.js" */
import { fill, find, sentence, update, withCode } from "./show.js";

const notice = find("#notice", HTMLElement);
const warning = find("#warning", HTMLElement);
const outage = find("#outage", HTMLElement);

/** The forms, and the buttons outside forms, whose request is on its way. @type {WeakSet<Element>} */
const busy = new WeakSet();
let isReachable = true;

/** Tells of what has just happened, aloud too. @param {Child[]} children */
export function announce(...children) {
  fill(notice, ...children);
}

/** Tells of what went wrong. It stays until it is dismissed, or another takes its place. @param {string} text */
export function warn(text) {
  fill(notice);
  fill(warning, ...withCode(sentence(text)));
}

export function dismiss() {
  fill(notice);
  fill(warning);
}

/** @param {string | null} cause Why nothing can be sent, or null once it can again. */
export function setOutage(cause) {
  isReachable = cause === null;
  const advice = "What you see may be out of date, and the buttons are off. This page keeps trying.";
  update(outage, cause !== null && `${sentence(cause)} ${advice}`);
  showButtons();
}

/** @param {HTMLButtonElement} button */
function isOff(button) {
  return !isReachable || busy.has(button.form ?? button);
}

/** They are not `disabled`, since that would take the focus away. */
function showButtons() {
  for (const button of document.querySelectorAll("button")) {
    if (button.classList.contains("asks")) button.ariaDisabled = String(isOff(button));
  }
}

/** Shows in `place` why `work` failed, if it does. @param {Element} place @param {() => Promise<unknown>} work */
export async function attempt(place, work) {
  fill(place);
  await work().catch((error) => {
    if (!place.checkVisibility()) return warn(error.message);
    fill(place, ...withCode(sentence(error.message))).scrollIntoView({ block: "nearest" });
  });
}

/**
 * Lets a button ask the service: once at a time, and never by the second half of a double click, which may have
 * been aimed at something that has since moved.
 * @param {HTMLButtonElement} button
 * @param {Element} place Where a failure is shown.
 * @param {() => Promise<unknown>} work
 */
export function onPress(button, place, work) {
  button.classList.add("asks");
  button.ariaDisabled = String(!isReachable);
  button.addEventListener("click", async (event) => {
    event.preventDefault();
    if (event.detail > 1 || isOff(button)) return;
    if (button.type === "submit" && button.form?.reportValidity() === false) return;
    const scope = button.form ?? button;
    busy.add(scope);
    showButtons();
    await attempt(place, work);
    busy.delete(scope);
    showButtons();
  });
  return button;
}

find("#dismiss", HTMLElement).addEventListener("click", dismiss);
