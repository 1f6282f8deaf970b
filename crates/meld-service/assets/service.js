// Talking to the service. The token goes in a header and never in a cookie, so no other site can borrow it.

/**
 * @typedef {{agent: string, action: string, roles?: string[], args?: unknown[] | object, context?: object}} Request
 * @typedef {{message: string, rule?: string, because?: string}} Finding
 */

const TOKEN = "meld-token";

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
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string | null} token */
export function setToken(token) {
  if (token === null) sessionStorage.removeItem(TOKEN);
  else sessionStorage.setItem(TOKEN, token);
}

/** @param {string} _key @param {unknown} value @param {{source?: string}} [context] */
function keepDigits(_key, value, context) {
  return typeof value === "number" ? new Exact(context?.source ?? String(value)) : value;
}

/**
 * Posts `body` if there is one, and else gets.
 * @template Answer
 * @param {string} path
 * @param {string} [body]
 * @returns {Promise<Answer>}
 */
export async function ask(path, body) {
  const token = sessionStorage.getItem(TOKEN);
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${encodeURI(token)}` }) };
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body }).catch(() => {
    throw new Refusal(0, "the service does not answer");
  });
  const answer = JSON.parse(await response.text(), keepDigits);
  if (!response.ok) throw new Refusal(response.status, answer.error);
  return answer;
}
