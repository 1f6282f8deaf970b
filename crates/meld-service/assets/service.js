// Talking to the service. The token goes in a header and never in a cookie, so no other site can borrow it.

/**
 * @typedef {{agent: string, action: string, roles?: string[], args?: unknown[] | object, context?: object,
 *   session?: string}} Request
 * @typedef {{cause?: string, message: string, rule?: string, because?: string, evidence?: string[]}} Finding
 * @typedef {{approver: string | null, rules: string, rules_fault: string | null, shadow: boolean,
 *   head: string | null, store_fault: string | null}} Status
 */

const TOKEN = "meld-token";
const TIMEOUT_SECONDS = 10;

/** A number as the service spelt it. JavaScript would round a long one, and show what was not asked for. */
export class Exact {
  /** @param {string} digits */
  constructor(digits) {
    this.digits = digits;
  }

  toString() {
    return this.digits;
  }
}

export class Refusal extends Error {
  /** @param {number} status 0 if nothing came. @param {string} message @param {unknown} [answer] The service's JSON. */
  constructor(status, message, answer) {
    super(message);
    this.status = status;
    this.answer = answer;
  }
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN) !== null;
}

/** @param {string | null} token */
export function setToken(token) {
  if (token === null) sessionStorage.removeItem(TOKEN);
  else sessionStorage.setItem(TOKEN, token);
}

/**
 * Differs whenever what a view shows may have changed. Holds expire without a record, so it also does every minute.
 * @param {Status} status
 */
export function stamp({ head, rules }) {
  return [head, rules, Math.floor(Date.now() / 60_000)].join();
}

/** @param {string} _key @param {unknown} value @param {{source?: string}} [context] */
function keepDigits(_key, value, context) {
  return typeof value === "number" ? new Exact(context?.source ?? String(value)) : value;
}

/** @param {string} text */
export function readJson(text) {
  return JSON.parse(text, keepDigits);
}

/** @param {string} path @param {string | undefined} body @param {number} seconds */
async function exchange(path, body, seconds) {
  const token = sessionStorage.getItem(TOKEN);
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${encodeURI(token)}` }) };
  const signal = AbortSignal.timeout(seconds * 1000);
  try {
    const response = await fetch(path, { method: body ? "POST" : "GET", headers, body, signal });
    return { response, text: await response.text() };
  } catch {
    if (signal.aborted) throw new Refusal(0, `the service has not answered within ${seconds} seconds`);
    throw new Refusal(0, "the service cannot be reached");
  }
}

/**
 * Posts `body` if there is one, and else gets.
 * @template Answer
 * @param {string} path
 * @param {string} [body]
 * @param {{seconds?: number}} [options]
 * @returns {Promise<Answer>}
 */
export async function ask(path, body, { seconds = TIMEOUT_SECONDS } = {}) {
  const { response, text } = await exchange(path, body, seconds);
  const foreign = `the service cannot be reached: a proxy or gateway answered with status ${response.status}`;
  let answer;
  try {
    answer = readJson(text);
  } catch {
    throw new Refusal(response.status, foreign);
  }
  if (response.ok) return answer;
  if (typeof answer?.error !== "string") throw new Refusal(response.status, foreign);
  throw new Refusal(response.status, answer.error, answer);
}
