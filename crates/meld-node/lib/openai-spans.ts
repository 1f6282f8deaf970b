// The OpenAI Agents SDK turns a tool's error into a result, and tells only the call's tracing span of it.

import type { AsyncLocalStorage } from "node:async_hooks";

interface Span {
  spanData: { type: string; name?: string };
  setError(error: unknown): void;
}

/** All copies of the SDK keep the current span under this key. */
const STORAGE = Symbol.for("openai.agents.core.asyncLocalStorage");

const watched = new WeakSet<Span>();

/** Gives false if the current call has no span of its own, as under a `Runner` with `tracingDisabled`. */
export function onToolError(tool: string, listener: () => void): boolean {
  const storage: AsyncLocalStorage<{ span?: Span }> | undefined = Reflect.get(globalThis, STORAGE);
  const span = storage?.getStore()?.span;
  if (span?.spanData.type !== "function" || watched.has(span)) return false;
  // The span's name starts with the tool's namespace, if it has one.
  if (!`.${span.spanData.name}`.endsWith(`.${tool}`)) return false;
  watched.add(span);
  const setError = span.setError.bind(span);
  span.setError = (error) => {
    listener();
    setError(error);
  };
  return true;
}
