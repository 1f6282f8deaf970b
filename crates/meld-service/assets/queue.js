// The calls that wait for a person.

/** @import {Exact, Finding, Request} from "./service.js" */
import { ask } from "./service.js";
import { announce, attempt, find, grounds, make, particulars, time, titled } from "./show.js";

/**
 * @typedef {{id: string, agent: string, request: Request, effects: Request[], findings: Finding[],
 *   norms: {rule: string, source: string}[], rules: string, held: string, expires: string}} Approval
 */

const list = find("#queue", HTMLElement);
const more = find("#queue-more", HTMLButtonElement);
const signer = find("#signer", HTMLElement);
const by = find("#by", HTMLInputElement);

/** By id. A card is never drawn again, so that a reason which is being typed survives. @type {Map<string, HTMLElement>} */
const cards = new Map();
let pages = 1;
let rulesInForce = "";

/** @param {string} [rules] The digest of the rules in force. */
export async function refreshQueue(rules = rulesInForce) {
  rulesInForce = rules;
  /** @type {Approval[]} */
  const approvals = [];
  /** @type {Exact | null} */
  let next = null;
  for (let page = 0; page === 0 || (page < pages && next); page++) {
    /** @type {{approvals: Approval[], next: Exact | null}} */
    const answer = await ask(`v1/approvals${next ? `?before=${next}` : ""}`);
    approvals.push(...answer.approvals);
    next = answer.next;
  }
  const waiting = new Set(approvals.map(({ id }) => id));
  for (const [id, card] of cards) {
    // One that newer requests have pushed off the last page may still be waiting, and be half read.
    if (!waiting.has(id) && (!next || Number(id) >= Number(next.digits))) remove(id, card);
  }
  // A new card goes to the end, so that no button moves from under the pointer.
  for (const approval of approvals.reverse()) {
    const card = cards.get(approval.id) ?? list.appendChild(draw(approval));
    cards.set(approval.id, card);
    card.querySelector(".banner")?.toggleAttribute("hidden", approval.rules === rules);
  }
  more.hidden = !next;
  find("#queue-empty", HTMLElement).hidden = cards.size > 0;
  const count = `${cards.size}${next ? "+" : ""}`;
  Object.assign(find("#count", HTMLElement), { hidden: cards.size === 0, textContent: count });
  document.title = `${cards.size > 0 ? `(${count}) ` : ""}MELD approvals`;
}

/** @param {string} id @param {HTMLElement} card */
function remove(id, card) {
  const heir = (card.nextElementSibling ?? card.previousElementSibling)?.querySelector("h2");
  if (card.contains(document.activeElement)) (heir ?? find("#queue-view h1", HTMLElement)).focus();
  card.remove();
  cards.delete(id);
}

/** @param {Approval} approval */
function draw(approval) {
  const { id, agent, request, effects, findings, norms, held, expires } = approval;
  const name = (/** @type {string} */ text) => make("strong", {}, make("bdi", {}, text));
  const title = make("h2", { id: `request-${id}`, tabIndex: -1 }, name(agent), " asks for ", name(request.action));
  const quote = (/** @type {Approval["norms"][0]} */ { rule, source }) =>
    make("li", {}, make("p", { className: "hint" }, rule), make("pre", {}, source));
  const card = make(
    "article",
    { className: "card stack" },
    make(
      "div",
      { className: "heading" },
      title,
      make("p", { className: "hint" }, `No. ${id} · held `, time(held), " · expires ", time(expires)),
    ),
    make("p", { className: "banner" }, "The rules have changed since this was held, so an approval will not apply."),
    make(
      "div",
      { className: "columns" },
      make(
        "div",
        { className: "stack" },
        particulars(request),
        ...effects.map((effect) => titled(`It would ${effect.action}`, particulars(effect))),
      ),
      make(
        "div",
        { className: "stack" },
        titled("Why it is held", grounds(findings)),
        norms.length > 0 && titled("The norms behind it", make("ul", {}, ...norms.map(quote))),
      ),
    ),
    answerForm(approval),
  );
  card.setAttribute("aria-labelledby", title.id);
  return card;
}

/** @param {Approval} approval */
function answerForm({ id, agent }) {
  const reason = make("input", { required: true, maxLength: 2000, pattern: ".*\\S.*" });
  const fault = make("p", { className: "fault", role: "alert" });
  // Neither button submits, so Enter in the reason decides nothing.
  const button = (/** @type {"approve" | "deny"} */ answer, /** @type {string} */ label, /** @type {string} */ done) =>
    make(
      "button",
      { type: "button", className: answer === "deny" ? "deny" : "primary", onclick: () => send(answer, done) },
      label,
    );

  /** @param {string} answer @param {string} done */
  function send(answer, done) {
    by.required = !signer.hidden;
    if (!by.reportValidity() || !reason.reportValidity()) return;
    attempt(fault, async () => {
      await ask(`v1/approvals/${id}/${answer}`, JSON.stringify({ because: reason.value, by: by.value || undefined }));
      announce(`You ${done} no. ${id}, from ${agent}.`);
      const card = cards.get(id);
      if (card) remove(id, card);
      await refreshQueue();
    });
  }

  return make(
    "form",
    { className: "row", onsubmit: (/** @type {Event} */ event) => event.preventDefault() },
    make("label", {}, "Your reason, for the record", reason),
    button("approve", "Approve once", "approved"),
    button("deny", "Deny", "denied"),
    fault,
  );
}

more.addEventListener("click", () => {
  pages++;
  attempt(find("#notice", HTMLElement), refreshQueue);
});
