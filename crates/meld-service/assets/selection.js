// Answering several cards with one reason.

/** @import {Approval} from "./background.js" */
/** @import {Card, Conflict} from "./card.js" */
import { batches, DONE, post } from "./card.js";
import { announce, dismiss, onPress, warn } from "./messages.js";
import { fill, find, plural } from "./show.js";
import { signature } from "./signature.js";

/** The service commits each answer of a batch by itself. */
const BATCH_SECONDS = 30;

const form = find("#selection", HTMLFormElement);
const reason = find("#selection-reason", HTMLInputElement);
const fault = find("#selection .fault", HTMLElement);
const approve = find("#approve-selected", HTMLButtonElement);
const deny = find("#deny-selected", HTMLButtonElement);
const all = find("#select-all", HTMLButtonElement);

/** The cards that are shown and take an answer. @type {Card[]} */
let answerable = [];

function selected() {
  return answerable.filter((card) => card.checkbox.checked);
}

/** @param {Card[]} cards All that are shown. */
export function showSelection(cards) {
  answerable = cards.filter((card) => card.isAnswerable);
  const count = selected().length;
  fill(all, `Select the ${answerable.length} shown`).hidden = answerable.length < 2;
  fill(approve, `Approve ${count}`);
  fill(deny, `Deny ${count}`);
  if (count === 0 && form.contains(document.activeElement)) find("#queue-view h1", HTMLElement).focus();
  form.hidden = count === 0;
}

/** @param {boolean} isSelected */
function selectAll(isSelected) {
  for (const card of answerable) card.checkbox.checked = isSelected;
  showSelection(answerable);
}

/** @param {string} answer */
async function send(answer) {
  const signed = signature(reason);
  if (!signed) return;
  dismiss();
  const cards = selected();
  /** @type {string[]} */
  const refusals = [];
  for (const batch of batches(cards)) {
    const items = batch.map(({ held: { id, shown } }) => ({ id, shown }));
    /** @type {{results: (Conflict | {error: undefined, approval: Approval})[]}} */
    const { results } = await post("v1/answers", { answer, items, ...signed }, BATCH_SECONDS);
    for (const [index, result] of results.entries()) {
      if (result.error === undefined) {
        batch[index].takeAnswer(result.approval);
      } else {
        batch[index].takeConflict(result);
        refusals.push(result.error);
      }
    }
  }
  const done = `You ${DONE[answer]} ${plural(cards.length - refusals.length, "call")}.`;
  if (refusals.length > 0) {
    const others = refusals.length > 1 ? ` (and ${refusals.length - 1} more; see their cards)` : "";
    return warn(`${done} Your answer was not taken for ${refusals.length}: ${refusals[0]}${others}`);
  }
  reason.value = "";
  announce(done);
}

onPress(approve, fault, () => send("approve"));
onPress(deny, fault, () => send("deny"));
all.addEventListener("click", () => {
  selectAll(true);
  reason.focus();
});
find("#select-none", HTMLElement).addEventListener("click", () => selectAll(false));
form.addEventListener("submit", (event) => event.preventDefault());
