// JavaScript's values as JSON. `JSON.stringify` will not do: it writes a Map as {}, NaN as null, and whatever a
// `toJSON` says, so the rules would judge another value than the one that the tool gets.

import { types } from "node:util";
import { addon } from "./native";

/** JSON text, or why a value has none. */
export type Json = string | { problem: string };

const [MAX_BYTES, MAX_DEPTH] = addon.limits();
const MAX_PATH_LENGTH = 200;
const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

class Unreadable {
  /** The keys that lead to the value, the innermost first. */
  readonly keys: (string | number)[] = [];

  constructor(readonly fault: string) {}
}

/** `name` is what a message calls the value. */
export function write(value: unknown, name = ""): Json {
  try {
    return append("", value, 0);
  } catch (error) {
    const { keys, fault } = within(error, name);
    const path = keys.filter((key) => key !== "").reverse();
    const shown = path.join(".").slice(0, MAX_PATH_LENGTH).toWellFormed();
    return { problem: `${shown ? `\`${shown}\`` : "the value"} ${fault}` };
  }
}

/** Whether its own properties are all that it holds. A test runner may have an `Object` of its own. */
export function isPlain(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const parent = Object.getPrototypeOf(value);
  if (parent === Object.prototype || parent === null) return true;
  return Object.getPrototypeOf(parent) === null && Object.hasOwn(parent, "isPrototypeOf");
}

/** Reads the addon's JSON. An integer that a number cannot hold becomes a bigint, where Node.js shows its digits. */
export function read<T>(json: string): T {
  return JSON.parse(json, (_key, value, context?: { source?: string }) => {
    const isRounded = typeof value === "number" && !Number.isSafeInteger(value);
    return isRounded && context?.source?.match(/^-?\d+$/) ? BigInt(context.source) : value;
  });
}

function within(error: unknown, key: string | number): Unreadable {
  const unreadable = error instanceof Unreadable ? error : new Unreadable("throws an error when it is read");
  unreadable.keys.push(key);
  return unreadable;
}

function append(json: string, value: unknown, depth: number): string {
  // A list can hold itself, or hold one list many times over.
  if (json.length > MAX_BYTES) throw tooLarge();
  if (typeof value === "string") return json + quoted(value);
  if (typeof value === "object" && value !== null) {
    if (depth >= MAX_DEPTH) throw new Unreadable(`is nested more than ${MAX_DEPTH} deep`);
    if (Array.isArray(value)) return appendList(json, value, depth + 1);
    if (isPlain(value)) return appendMap(json, value, depth + 1);
    return append(json, simplified(value), depth);
  }
  if (value === null || typeof value === "boolean" || typeof value === "bigint" || Number.isFinite(value)) {
    return json + value;
  }
  const kind = typeof value === "number" || value === undefined ? value : `a ${typeof value}`;
  throw new Unreadable(`is ${kind}, which the rules cannot read`);
}

function appendList(start: string, list: unknown[], depth: number): string {
  let json = `${start}[`;
  let index = 0;
  try {
    for (; index < list.length; index++) json = append(index ? `${json},` : json, list[index], depth);
  } catch (error) {
    throw within(error, index);
  }
  return `${json}]`;
}

function appendMap(start: string, map: Record<string, unknown>, depth: number): string {
  let json = `${start}{`;
  let separator = "";
  for (const key of Object.getOwnPropertyNames(map)) {
    try {
      const value = map[key];
      if (value === undefined) continue;
      json = append(`${json}${separator}${quoted(key)}:`, value, depth);
      separator = ",";
    } catch (error) {
      throw within(error, key);
    }
  }
  return `${json}}`;
}

function quoted(text: string): string {
  if (text.length > MAX_BYTES) throw tooLarge();
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code < 0x20 || code === 0x22 || code === 0x5c || code >= 0xd800) {
      if (!text.isWellFormed()) throw new Unreadable("is not valid Unicode: it has half of a surrogate pair");
      return JSON.stringify(text);
    }
  }
  return `"${text}"`;
}

function tooLarge(): Unreadable {
  return new Unreadable(`makes the request larger than ${MAX_BYTES >> 20} MiB`);
}

/** An object that cannot be seen into is an error, since a rule or a screen would miss what it holds. */
function simplified(value: object): unknown {
  if (types.isSet(value)) return [...value];
  if (types.isMap(value)) {
    if ([...value.keys()].some((key) => typeof key !== "string")) {
      throw new Unreadable("has a key that is not text");
    }
    return Object.fromEntries(value);
  }
  if (types.isDate(value)) {
    if (Number.isNaN(value.getTime())) throw new Unreadable("is an invalid date");
    return Date.prototype.toISOString.call(value);
  }
  if (types.isUint8Array(value)) {
    try {
      return UTF8.decode(value);
    } catch {
      throw new Unreadable("has bytes that are not UTF-8");
    }
  }
  if (value instanceof URL) return value.href;
  throw new Unreadable(`is of the class \`${value.constructor?.name}\`, which the rules cannot read`);
}
