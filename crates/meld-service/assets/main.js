// Signing in, choosing a view, and keeping up with the service.

import { refreshAudit } from "./audit.js";
import { refreshQueue } from "./queue.js";
import { ask, Refusal, setToken } from "./service.js";
import { announce, attempt, find, make, sentence } from "./show.js";
import "./trial.js";

/**
 * @typedef {{approver: string | null, rules: string, rules_fault: string | null, shadow: boolean,
 *   head: string | null, store_fault: string | null}} Status
 */

const POLL_MILLISECONDS = 3000;
/** An approval expires without a record, so the queue is read this often even if the trail stands still. */
const QUEUE_MILLISECONDS = 60_000;

let isSignedIn = false;
/** What the queue was last read for. */
let seen = "";

/** @param {string} view */
function show(view) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== `${view}-view`;
  for (const link of document.querySelectorAll("a")) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  find("nav", HTMLElement).hidden = !isSignedIn;
  find(isSignedIn ? `#${view}-view h1` : "#token", HTMLElement).focus();
}

function route() {
  if (!isSignedIn) return;
  const view = ["audit", "try"].find((name) => location.hash === `#${name}`) ?? "queue";
  show(view);
  announce("");
  if (view === "audit") attempt(find("#notice", HTMLElement), refreshAudit);
}

/** @param {(string | null | false)[]} texts */
function showBanners(...texts) {
  const banners = find("#banners", HTMLElement);
  const fresh = texts.flatMap((text) => (text ? [make("p", { className: "banner" }, sentence(text))] : []));
  // Drawing the same again would have it read aloud again.
  if (banners.textContent !== fresh.map((banner) => banner.textContent).join("")) banners.replaceChildren(...fresh);
}

async function refresh() {
  /** @type {Status} */
  const status = await ask("v1/status");
  if (!isSignedIn) {
    isSignedIn = true;
    find("#approver", HTMLElement).textContent = status.approver;
    find("#account", HTMLElement).hidden = status.approver === null;
    find("#signer", HTMLElement).hidden = status.approver !== null;
    route();
  }
  showBanners(
    status.store_fault && `Every guarded call is being denied, since ${status.store_fault}`,
    status.rules_fault && `The last edit of the rules is not in force, since ${status.rules_fault}`,
    status.shadow && "The guard is in shadow mode: it records calls, and lets them run",
  );
  const state = [status.head, status.rules, Math.floor(Date.now() / QUEUE_MILLISECONDS)].join();
  if (status.head !== null && state !== seen) {
    await refreshQueue(status.rules);
    seen = state;
  }
}

/** Loading anew drops all that the page has shown. */
function signOut() {
  setToken(null);
  location.reload();
}

async function poll() {
  if (find("#sign-in-view", HTMLElement).hidden) {
    await refresh().catch((error) => {
      if (!(error instanceof Refusal && [401, 403].includes(error.status))) showBanners(error.message);
      else if (isSignedIn) signOut();
      else show("sign-in");
    });
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

find("#sign-in", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  const token = find("#token", HTMLInputElement);
  setToken(token.value.trim());
  token.value = "";
  attempt(find("#sign-in .fault", HTMLElement), () =>
    refresh().catch((error) => {
      if (!isSignedIn) setToken(null);
      throw error.status === 401 ? new Error("that token is not known here") : error;
    }),
  );
});
find("#sign-out", HTMLElement).addEventListener("click", signOut);
addEventListener("hashchange", route);
poll();
