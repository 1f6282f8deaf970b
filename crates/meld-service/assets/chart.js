// Outcomes over time, as stacked bars and as a table.

/** @import {Exact} from "./service.js" */
import { make, time } from "./show.js";

/** @typedef {"allow" | "ask" | "hold" | "deny"} Outcome @typedef {{time: string} & Record<Outcome, Exact>} Step */

/** @type {Record<Outcome, string>} */
export const NAMES = { allow: "Allowed", ask: "Put to the user", hold: "Held", deny: "Denied" };

/** The bars' area, in pixels from the top. Widths are in per cent, so that the text keeps its size on a phone. */
const [TOP, BOTTOM] = [20, 215];
const LABELS = 4;

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Element | string)[]} children */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** The next round number whose half is whole too. @param {number} most */
function roundUp(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  const factors = power === 1 ? [2, 4, 6, 8, 10] : [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10];
  return Math.round((factors.find((factor) => factor * power >= most) ?? 10) * power);
}

/** @param {Step[]} steps @param {Outcome[]} outcomes @param {number} seconds Of one step. */
export function chart(steps, outcomes, seconds) {
  const totals = steps.map((step) => outcomes.reduce((sum, outcome) => sum + Number(step[outcome]), 0));
  const most = Math.max(...totals);
  const scale = roundUp(most);
  const width = 100 / steps.length;
  const heightOf = (/** @type {number} */ count) => ((BOTTOM - TOP) * count) / scale;
  const whole = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  const brief = new Intl.DateTimeFormat(
    undefined,
    seconds > 3600 ? { day: "numeric", month: "short" } : { timeStyle: "short" },
  );
  const busiest = whole.format(new Date(steps[totals.indexOf(most)].time));
  const label = `Bar chart of outcomes over time. The highest bar, from ${busiest}, stands for ${most}. A table follows.`;
  const svg = shape("svg", { class: "chart", role: "img", "aria-label": label });

  for (const count of [0, scale / 2, scale]) {
    const y = BOTTOM - heightOf(count);
    svg.append(shape("line", { x1: 0, x2: "100%", y1: y, y2: y }));
    svg.append(
      shape("text", { x: -8, y: y + 4, "text-anchor": "end" }, count.toLocaleString("en", { notation: "compact" })),
    );
  }
  // Labels that name days must be whole days apart.
  const unit = seconds > 3600 ? 86_400 / seconds : 1;
  const labelEvery = unit * Math.ceil(steps.length / LABELS / unit);
  for (const [index, step] of steps.entries()) {
    const counts = outcomes.map((outcome) => `${NAMES[outcome]}: ${step[outcome]}`);
    const bar = shape("g", {}, shape("title", {}, [whole.format(new Date(step.time)), ...counts].join("\n")));
    let y = BOTTOM;
    for (const outcome of outcomes.filter((outcome) => Number(step[outcome]) > 0)) {
      // One denial among thousands of calls must still show.
      const height = Math.max(heightOf(Number(step[outcome])), 2);
      y -= height;
      const x = `${(index + 0.15) * width}%`;
      bar.append(shape("rect", { class: `series-${outcome}`, x, width: `${0.7 * width}%`, y, height }));
    }
    svg.append(bar);
    if (index % labelEvery === 0) {
      svg.append(shape("text", { x: `${(index + 0.15) * width}%`, y: BOTTOM + 20 }, brief.format(new Date(step.time))));
    }
  }
  return make("div", { className: "plot" }, svg);
}

/** @param {Step[]} steps @param {Outcome[]} outcomes */
export function table(steps, outcomes) {
  const heads = ["From", ...outcomes.map((outcome) => NAMES[outcome])].map((name) =>
    make("th", { scope: "col" }, name),
  );
  const row = (/** @type {Step} */ step) =>
    make(
      "tr",
      {},
      make("th", { scope: "row" }, time(step.time)),
      ...outcomes.map((outcome) => make("td", {}, Number(step[outcome]).toLocaleString("en"))),
    );
  return make("table", {}, make("thead", {}, make("tr", {}, ...heads)), make("tbody", {}, ...steps.map(row)));
}
