// Signing in, choosing a view, and keeping up with the service.

/** @import {Status} from "./service.js" */
import { current } from "./address.js";
import * as approval from "./approval.js";
import * as audit from "./audit.js";
import { attempt, dismiss, setOutage } from "./messages.js";
import * as overview from "./overview.js";
import * as queue from "./queue.js";
import { setRulesInForce } from "./request.js";
import * as rules from "./rules.js";
import { ask, hasToken, Refusal, setToken } from "./service.js";
import { fill, find, make, sentence, update, withCode } from "./show.js";
import * as trial from "./trial.js";

/**
 * A view is opened when the address names it, and then follows the service's status for as long as it is shown.
 * @typedef {{open(parameters: URLSearchParams): Promise<void>, follow(status: Status): Promise<void>}} View
 * @type {Record<string, View>}
 */
const VIEWS = { queue, approval, audit, overview, rules, try: trial };

const POLL_MILLISECONDS = 3000;

const signInView = find("#sign-in-view", HTMLElement);
const signInFault = find("#sign-in .fault", HTMLElement);
const trouble = find("#trouble", HTMLElement);

/** Who has signed in since the page was loaded; null without tokens. @type {string | null | undefined} */
let approver;
/** The view that is shown, if any. @type {{view: View, parameters: URLSearchParams, state: string} | null} */
let shown = null;
/** For the next poll; null while one is under way. @type {number | null} */
let timer = null;

/** @param {string} name */
function show(name) {
  for (const section of document.querySelectorAll("section")) {
    if (section.parentElement?.tagName === "MAIN") section.hidden = section.id !== `${name}-view`;
  }
  for (const tab of find("nav", HTMLElement).querySelectorAll("a")) {
    tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  }
  find("nav", HTMLElement).hidden = name === "sign-in";
  find("#account", HTMLElement).hidden = name === "sign-in" || approver === null;
  find(name === "sign-in" ? "#token" : `#${name}-view h1`, HTMLElement).focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** Shows why a view could not be loaded, until it could. @param {Error} [error] */
function showTrouble(error) {
  update(trouble, ...withCode(error ? sentence(`this view could not be loaded: ${error.message}`) : ""));
}

async function openShown() {
  const opening = shown;
  if (!opening) return;
  opening.state = "opening";
  try {
    await opening.view.open(opening.parameters);
    opening.state = "open";
    if (opening === shown) showTrouble();
  } catch (error) {
    opening.state = "failed";
    if (opening === shown) showTrouble(/** @type {Error} */ (error));
  }
}

function route(movesFocus = true) {
  const { view, parameters } = current();
  const name = Object.hasOwn(VIEWS, view) ? view : "queue";
  shown = { view: VIEWS[name], parameters, state: "closed" };
  if (movesFocus) show(name);
  return openShown();
}

/** @param {Status} status */
async function follow(status) {
  if (shown?.state === "failed") {
    // A view may have changed its address since.
    shown.parameters = current().parameters;
    await openShown();
  } else if (shown?.state === "open") {
    await shown.view.follow(status).then(() => showTrouble(), showTrouble);
  }
}

/** @param {Status} status */
function showBanners(status) {
  const texts = [
    status.store_fault && `Every guarded call is being denied, since ${status.store_fault}`,
    status.rules_fault && `The last edit of the rules is not in force, since ${status.rules_fault}`,
    status.shadow && "The guard is in shadow mode: it records calls, and lets them run",
  ];
  const banners = texts.map((text) => text && make("p", { className: "banner" }, sentence(text)));
  update(find("#banners", HTMLElement), ...banners);
}

async function refresh() {
  /** @type {Status} */
  const status = await ask("v1/status");
  setOutage(null);
  showBanners(status);
  setRulesInForce(status.rules);
  if (!shown) {
    // What one person has typed or selected must not be sent in another's name.
    if (approver !== undefined && approver !== status.approver) return location.reload();
    approver = status.approver;
    fill(find("#approver", HTMLElement), approver);
    find("#signer", HTMLElement).hidden = approver !== null;
    await route();
  }
  await follow(status);
  // With a failing store, the banner says all there is to say.
  if (shown?.view !== queue && !status.store_fault) await queue.followCount(status);
}

/** @param {Error} error */
function isAboutToken(error) {
  return error instanceof Refusal && error.answer !== undefined && [401, 403].includes(error.status);
}

/** The views are only hidden, so that what was typed is there again afterwards. @param {Refusal} refusal */
function askForToken(refusal) {
  const ended =
    "You were signed out, since the service no longer accepts your token. It was revoked, or the file of tokens " +
    "is faulty. What you have typed is kept.";
  if (refusal.status === 403) fill(signInFault, ...withCode(sentence(refusal.message)));
  else fill(signInFault, hasToken() && ended);
  setToken(null);
  setOutage(null);
  showTrouble();
  dismiss();
  shown = null;
  show("sign-in");
}

async function poll() {
  timer = null;
  if (signInView.hidden) {
    await refresh().catch((error) => {
      showTrouble();
      if (isAboutToken(error)) askForToken(error);
      else setOutage(error.message);
    });
  }
  timer = setTimeout(poll, POLL_MILLISECONDS);
}

function pollNow() {
  if (timer === null) return;
  clearTimeout(timer);
  poll();
}

find("#sign-in", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  const token = find("#token", HTMLInputElement);
  setToken(token.value.trim());
  attempt(signInFault, async () => {
    try {
      await refresh();
      token.value = "";
    } catch (error) {
      setToken(null);
      token.select();
      throw error instanceof Refusal && error.status === 401 ? new Error("that token is not known here") : error;
    }
  });
});
// Loading anew drops all that the page has shown.
find("#sign-out", HTMLElement).addEventListener("click", () => {
  setToken(null);
  location.reload();
});
addEventListener("hashchange", () => {
  dismiss();
  if (shown) route();
});
addEventListener("answered", pollNow);
// A browser slows the timers of a tab that is out of sight.
document.addEventListener("visibilitychange", pollNow);
addEventListener("filter", () => shown && route(false));
poll();
