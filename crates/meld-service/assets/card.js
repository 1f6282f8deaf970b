// The card of one held call. It keeps its place and never shrinks once it is answered, so no other slides under the pointer.

/** @import {Approval, Held} from "./background.js" */
import { cardLink } from "./address.js";
import { background, budgetList } from "./background.js";
import { announce, dismiss, onPress, warn } from "./messages.js";
import { ask, Refusal } from "./service.js";
import { badge, fill, make, named, time, update } from "./show.js";
import { signature } from "./signature.js";

/** @typedef {{error: string, conflict?: string, approval?: Approval | null}} Conflict */

/** @type {Record<string, string>} */
export const DONE = { approve: "approved", deny: "denied", revoke: "took back the approval of" };

/** The service takes so many cards in one request. */
const BATCH = 50;

/** The reasons that are being typed, by the call that was shown. They outlive their cards. @type {Map<string, string>} */
const drafts = new Map();

/** @param {string} id @returns {Promise<Held | null>} */
export function readCard(id) {
  return ask(`v1/cards/${id}`).catch((error) => {
    if (error instanceof Refusal && error.answer && error.status === 404) return null;
    throw error;
  });
}

/** Asks what has become of these cards' calls. @param {Card[]} cards */
export async function refreshCards(cards) {
  for (const batch of batches(cards)) {
    /** @type {{cards: Held[]}} */
    const { cards: news } = await ask(`v1/cards?ids=${batch.map(({ held }) => held.id).join()}`);
    for (const card of batch) card.take(news.find(({ shown }) => shown === card.held.shown) ?? { state: "replaced" });
  }
}

/** @param {Card[]} cards */
export function* batches(cards) {
  for (let start = 0; start < cards.length; start += BATCH) yield cards.slice(start, start + BATCH);
}

/**
 * The card with its session's earlier calls, which a list leaves out. One session that cannot be read must not hide
 * the whole queue.
 * @param {Held} held
 * @returns {Promise<Held>}
 */
export async function withSession(held) {
  if (held.in_session === null) return held;
  return ask(`v1/cards/${held.id}`).catch((error) => {
    if (error instanceof Refusal && error.answer && [404, 503].includes(error.status)) return held;
    throw error;
  });
}

/**
 * Posts an answer. If the service's own reply is missing, the answer may still have arrived.
 * @template Answer
 * @param {string} path @param {object} body @param {number} [seconds]
 * @returns {Promise<Answer>}
 */
export function post(path, body, seconds) {
  return ask(path, JSON.stringify(body), { seconds }).catch((error) => {
    if (error.answer) throw error;
    throw new Error(`${error.message}. Your answer may or may not be on record; this page will show which`);
  });
}

export class Card {
  /** @param {Held} held @param {() => void} onChange Called when it is selected, or its state changes. */
  constructor(held, onChange) {
    this.held = held;
    this.onChange = onChange;
    const { id, agent, action, shown } = held;
    const name = (/** @type {string} */ text) => make("strong", {}, named(text));
    const title = make("h2", { id: `call-${Card.count++}` }, name(agent), " asks for ", name(action));
    this.checkbox = make("input", { type: "checkbox", ariaLabel: `Select no. ${id}`, onchange: onChange });
    this.budgets = make("div", {});
    this.reason = make("input", { required: true, maxLength: 2000, value: drafts.get(shown) ?? "" });
    this.reason.addEventListener("input", () => drafts.set(shown, this.reason.value));
    this.fault = make("p", { className: "fault", role: "alert" });
    this.answer = make("div", { className: "answer", tabIndex: -1 });
    const number = make("a", { href: cardLink(id) }, `No. ${id}`);
    const heading = make(
      "div",
      { className: "heading" },
      make("div", { className: "title" }, this.checkbox, title),
      make("p", { className: "hint" }, number, " · held ", time(held.held), " · expires ", time(held.expires)),
    );
    this.element = make("article", { className: "card stack" }, heading, background(held, this.budgets), this.answer);
    this.element.setAttribute("aria-labelledby", title.id);
    /** What the place for the answer shows. */
    this.drawn = "";
    this.draw();
  }

  /** How many have been made. Numbers of calls repeat once a store is replaced, and so cannot name elements. */
  static count = 0;

  get isAnswerable() {
    return this.held.state === "pending" && !this.held.stale;
  }

  /** Takes news of this very call. @param {Partial<Held>} news */
  take(news) {
    // A slow reply must not undo a later one.
    const age = (/** @type {string} */ state) => ["approved", "pending"].indexOf(state);
    if (news.state && age(news.state) > age(this.held.state)) return;
    this.held = { ...this.held, ...news };
    this.draw();
  }

  /** @param {Conflict} refusal */
  takeConflict({ conflict, approval }) {
    if (conflict === "replaced") this.take({ state: "replaced" });
    else if (conflict === "stale") this.take({ stale: true });
    // Another id is that of an earlier denial of the same call.
    else if (approval?.id === this.held.id) this.take(approval);
  }

  /** @param {Approval} approval This person's own answer. */
  takeAnswer(approval) {
    if (this.held.state !== approval.state) this.reason.value = "";
    this.take(approval);
    dispatchEvent(new Event("answered"));
  }

  draw() {
    const { state, stale, budgets } = this.held;
    if (this.isAnswerable) update(this.budgets, budgetList(budgets));
    this.budgets.hidden = !this.budgets.hasChildNodes();
    if (this.drawn === `${state} ${stale}`) return;
    const isFirst = this.drawn === "";
    this.drawn = `${state} ${stale}`;
    const hadFocus = this.answer.contains(document.activeElement) || this.checkbox === document.activeElement;
    this.answer.style.minHeight = `${this.answer.offsetHeight}px`;
    fill(this.answer, this.isAnswerable ? this.form("approve", "deny") : this.result());
    this.element.classList.toggle("settled", !this.isAnswerable);
    this.checkbox.disabled = !this.isAnswerable;
    this.checkbox.checked &&= this.isAnswerable;
    if (hadFocus) this.answer.focus({ preventScroll: true });
    if (!isFirst) this.onChange();
  }

  /** @param {string[]} choices */
  form(...choices) {
    /** @type {Record<string, string>} */
    const labels = { approve: "Approve once", deny: "Deny", revoke: "Take back and deny" };
    // No button submits, so Enter in the reason decides nothing.
    const button = (/** @type {string} */ choice) => {
      const className = choice === "approve" ? "primary" : "deny";
      return onPress(make("button", { type: "button", className }, labels[choice]), this.fault, () =>
        this.send(choice),
      );
    };
    return make(
      "form",
      { className: "row", onsubmit: (/** @type {Event} */ event) => event.preventDefault() },
      make("label", { className: "wide" }, "Your reason, for the record", this.reason),
      ...choices.map(button),
      fill(this.fault),
    );
  }

  result() {
    const { state, by, because, shown } = this.held;
    const [colour, word, meaning] = describe(this.held);
    const isAnswered = by !== null && state !== "replaced";
    const unsent = this.reason.value !== because && this.reason.value;
    // A stale call waits again if the edit is undone.
    if (state !== "pending") {
      this.reason.value = "";
      drafts.delete(shown);
    }
    return make(
      "div",
      { className: "stack" },
      make("p", {}, badge(colour, word), " ", ...meaning),
      isAnswered && because && make("p", { className: "hint" }, "Reason: ", named(because)),
      unsent && make("p", { className: "hint" }, "Your reason was not recorded: ", named(unsent)),
      state === "approved" && make("details", {}, make("summary", {}, "Take this approval back"), this.form("revoke")),
    );
  }

  /** @param {string} choice */
  async send(choice) {
    const signed = signature(this.reason);
    if (!signed) return;
    const { id, agent, shown } = this.held;
    dismiss();
    try {
      this.takeAnswer(await post(`v1/approvals/${id}/${choice}`, { shown, ...signed }));
      announce(`You ${DONE[choice]} no. ${id}, from `, named(agent), ".");
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 409)) throw error;
      this.takeConflict(/** @type {Conflict} */ (error.answer));
      warn(`Your answer was not taken: ${error.message}`);
    }
  }
}

/**
 * The colour, the word and the meaning of a state that takes no answer.
 * @param {Held} held
 * @returns {[string, string, (string | Node)[]]}
 */
function describe({ state, stale, by, expires }) {
  const who = make("strong", {}, named(by ?? ""));
  const lapsed = "The rules have changed since this was held";
  switch (state) {
    case "pending":
      return ["hold", "Stale", [`${lapsed}, so it takes no answer. The agent must make the call again.`]];
    case "approved":
      if (stale) return ["hold", "Stale", [who, ` approved this. ${lapsed}, so the approval does not apply.`]];
      return ["allow", "Approved", [who, " approved this. It can run once, until ", time(expires), "."]];
    case "used":
      return ["allow", "Approved and run", [who, " approved this, and the call has been let through."]];
    case "denied":
      return ["deny", "Denied", [who, " denied this. The same call is refused until ", time(expires), "."]];
    case "expired":
      return [
        "other",
        "Expired",
        by ? [who, " approved this, but it was not run in time."] : ["Nobody answered in time."],
      ];
    default:
      return ["other", "Gone", ["The store no longer has this call, since it was replaced or pruned."]];
  }
}
