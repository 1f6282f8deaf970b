// From a call to the request that the guard judges.

import { AsyncResource } from "node:async_hooks";
import { warn } from "./errors";
import { isPlain, type Json, write } from "./json";
import type { Fetch, Reply } from "./native";
import type { Arguments } from "./rules";

/** A call, as the functions for context, sessions and lookups get it. */
export interface Call {
  readonly agent: string;
  readonly action: string;
  // biome-ignore lint/suspicious/noExplicitAny: each tool has arguments of its own
  readonly args: any;
  readonly session: string | undefined;
  /** Under an adapter, the AI SDK's `runtimeContext` or the Agents SDK's `RunContext`. */
  // biome-ignore lint/suspicious/noExplicitAny: its type is the application's
  readonly framework: any;
}

/** Gives the record for a key, or null or undefined if there is none. It may be async. An error denies the call. */
export type Lookup = (key: string, call: Call) => unknown;

/** Who makes the calls, and what the rules know of them. */
export interface CallerOptions {
  /** Who makes every call. No argument can change this. */
  agent: string;
  roles?: readonly string[];
  /** What the rules read as `(context KEY)`. */
  context?: object | ((call: Call) => object | Promise<object>);
  /** The id of the conversation, under which the guard keeps a history. */
  session?: string | ((call: Call) => string | undefined);
}

export interface CallOptions {
  /** Added to the guard's own. */
  context?: object;
  /** In place of the guard's own. */
  session?: string;
  /** Becomes `call.framework`. */
  framework?: unknown;
}

/** @internal A call whose arguments were written down before anything could change them. */
export interface Attempt {
  readonly call: Call;
  readonly args: Json;
  readonly context: object | undefined;
  /** Why it must be denied, whatever the rules say. */
  readonly problem?: string;
}

/** @internal */
export function attemptOf(
  caller: CallerOptions,
  action: string,
  args: Arguments,
  options: CallOptions,
): Attempt {
  const call = { agent: caller.agent, action, args, session: options.session, framework: options.framework };
  const attempt = { call, args: write(args, "args"), context: options.context };
  try {
    call.session ??= typeof caller.session === "function" ? caller.session(call) : caller.session;
  } catch (error) {
    return { ...attempt, ...failure("session", error) };
  }
  return attempt;
}

/** @internal */
export async function requestOf(caller: CallerOptions, attempt: Attempt): Promise<Json> {
  const { call, args, problem } = attempt;
  if (problem !== undefined) return { problem };
  if (typeof args !== "string") return args;
  let standing: unknown;
  try {
    standing = typeof caller.context === "function" ? await caller.context(call) : (caller.context ?? {});
  } catch (error) {
    return failure("context", error);
  }
  const added = attempt.context ?? {};
  // Spreading a Map, or an object with getters in its class, would drop what it holds.
  if (!isPlain(standing) || !isPlain(added)) return { problem: "`context` must be a plain object" };
  const { agent, action, session } = call;
  const head = write({ agent, roles: caller.roles, action, session, context: { ...standing, ...added } });
  return typeof head === "string" ? `${head.slice(0, -1)},"args":${args}}` : head;
}

function failure(option: string, error: unknown): { problem: string } {
  const problem = `the function for \`${option}\` failed`;
  warn(problem, error);
  return { problem };
}

/** @internal The addon calls it from another thread, so it is bound to the caller's `AsyncLocalStorage`. */
export function fetcher(lookups: Readonly<Record<string, Lookup>>, call: Call): Fetch {
  return AsyncResource.bind(async (table: string, key: string, reply: Reply) => {
    try {
      reply.give(write((await lookups[table](key, call)) ?? null, "record"));
    } catch (error) {
      warn(`the lookup in \`${table}\` failed`, error);
      reply.fail("its function failed");
    }
  });
}
