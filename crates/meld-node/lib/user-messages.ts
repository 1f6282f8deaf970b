// Telling the guard what the user said.

import { AsyncLocalStorage } from "node:async_hooks";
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
  backlog.texts.push(...texts);
  await catchUp(guard, session);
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
