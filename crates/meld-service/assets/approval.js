// One held call, at its own link.

/** @import {Status} from "./service.js" */
import { Card, readCard, refreshCards } from "./card.js";
import { stamp } from "./service.js";
import { fill, find, make } from "./show.js";

const place = find("#approval", HTMLElement);

/** What is shown. A slow reply for an earlier link is dropped. @type {{card?: Card, seen?: string}} */
let shown = {};

/** @param {URLSearchParams} parameters */
export async function open(parameters) {
  /** @type {typeof shown} */
  const wanted = {};
  shown = wanted;
  fill(place);
  const id = parameters.get("approval") ?? "";
  const held = /^\d+$/.test(id) ? await readCard(id) : null;
  if (wanted !== shown) return;
  if (held) wanted.card = new Card(held, () => {});
  const missing = `There is no held call no. ${id}. It may have been pruned, or the store was replaced.`;
  fill(place, wanted.card?.element ?? make("p", { className: "card empty" }, missing));
}

/** @param {Status} status */
export async function follow(status) {
  const [wanted, now] = [shown, stamp(status)];
  if (wanted.seen !== now && wanted.card) await refreshCards([wanted.card]);
  wanted.seen = now;
}
