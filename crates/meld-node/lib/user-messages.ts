// Telling the guard what the user said.

import { AsyncLocalStorage } from "node:async_hooks";
import { createHash } from "node:crypto";
import type { CallOptions } from "./call";
import { warn } from "./errors";
import type { Guard } from "./guard";

/** Is true while a tool runs. The prompt of an agent that a tool starts comes from a model, and not from the user. */
export const insideTool = new AsyncLocalStorage<boolean>();

interface Backlog {
  texts: string[];
  sending?: Promise<boolean>;
}

/** By session. An adapter may last for one request only, so they are kept with the guard. */
const backlogs = new WeakMap<Guard, Map<string, Backlog>>();

/** By session, the hashes of the messages that came last. */
const latest = new WeakMap<Guard, Map<string, string[]>>();
/** Past so many sessions, the one that has been silent for longest is forgotten. */
const MAX_REMEMBERED = 10_000;

interface Message {
  role?: string;
  content?: unknown;
}

/** The user's messages that no answer follows yet, each with its index. Those before them are of earlier turns. */
export function newMessages<T extends object>(messages: readonly T[]): [number, T][] {
  const role = (message: Message) => message.role ?? "";
  const lastAnswer = messages.findLastIndex((message) => !["user", "system"].includes(role(message)));
  return [...messages.entries()].filter(([index, message]) => index > lastAnswer && role(message) === "user");
}

export function textOf({ content }: Message): string {
  if (!Array.isArray(content)) return String(content);
  return content.flatMap((part) => (typeof part.text === "string" ? [part.text] : [])).join("\n");
}

export function sessionOf(guard: Guard, options: CallOptions): string | undefined {
  return guard.attempt("userSays", {}, options).call.session;
}

export async function reportMessages(guard: Guard, session: string, texts: string[]): Promise<void> {
  const sessions = backlogs.get(guard) ?? new Map<string, Backlog>();
  const backlog = sessions.get(session) ?? { texts: [] };
  backlogs.set(guard, sessions.set(session, backlog));
  backlog.texts.push(...withoutRepeats(guard, session, texts));
  await catchUp(guard, session);
}

/** After a run that failed, its messages have no answer, and come again before the user's next one. */
function withoutRepeats(guard: Guard, session: string, texts: string[]): string[] {
  if (texts.length === 0) return texts;
  const sessions = latest.get(guard) ?? new Map<string, string[]>();
  const earlier = sessions.get(session) ?? [];
  const hashes = texts.map((text) => createHash("sha256").update(text).digest("base64"));
  sessions.delete(session);
  latest.set(guard, sessions.set(session, hashes));
  const [oldest] = sessions.keys();
  if (sessions.size > MAX_REMEMBERED) sessions.delete(oldest);
  const isRepeated = earlier.length < hashes.length && earlier.every((hash, index) => hash === hashes[index]);
  return isRepeated ? texts.slice(earlier.length) : texts;
}

/** Whether the guard has all of a session's messages. Until it has, a rule might miss that the user said no. */
export async function catchUp(guard: Guard, session: string): Promise<boolean> {
  const backlog = backlogs.get(guard)?.get(session);
  if (!backlog) return true;
  backlog.sending ??= send(guard, session, backlog).finally(() => {
    backlog.sending = undefined;
  });
  return await backlog.sending;
}

async function send(guard: Guard, session: string, { texts }: Backlog): Promise<boolean> {
  try {
    while (texts.length > 0) {
      await guard.event("userSays", { text: texts[0].toWellFormed() }, { session });
      texts.shift();
    }
  } catch (error) {
    warn("a user's message could not be recorded, so the session's calls are denied until it is", error);
    return false;
  }
  backlogs.get(guard)?.delete(session);
  return true;
}
