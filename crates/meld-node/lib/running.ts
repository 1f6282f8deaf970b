// Running a tool once it is allowed, and saying how it ended.

import { types } from "node:util";
import type { Status } from "./rules";

/** Never throws. Without `result`, that is unknown. */
export type Report = (status: Status, result?: unknown) => Promise<void>;

/** An error that says one of these in its name, class or code leaves open whether the work was done. */
const LOST = /time_?d?_?out|abort|cancel|conn|network|socket|transport|EPIPE|UND_ERR/i;

export async function runReported<T>(run: () => T, report: Report): Promise<Awaited<T>> {
  let result: Awaited<T>;
  try {
    result = await run();
  } catch (error) {
    await report(statusAfter(error));
    throw error;
  }
  // A stream or a generator has not done its work yet.
  if (!isAsyncIterable(result) && !types.isGeneratorObject(result)) await reportResult(result, report);
  return result;
}

/** The last item is the result. A stream that is left before its end is not reported. */
export async function* streamReported<T>(run: () => AsyncIterable<T>, report: Report): AsyncGenerator<T> {
  let last: T | undefined;
  try {
    for await (const item of run()) {
      last = item;
      yield item;
    }
  } catch (error) {
    await report(statusAfter(error));
    throw error;
  }
  await reportResult(last, report);
}

export function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.asyncIterator in value;
}

/** An MCP client returns a tool's failure, and does not throw it. */
export function reportResult(result: unknown, report: Report): Promise<void> {
  const isFailure =
    typeof result === "object" && result !== null && "isError" in result && result.isError === true;
  return isFailure ? report("failed") : report("ok", result ?? null);
}

function statusAfter(error: unknown): Status {
  const causes = new Set([error]);
  for (const cause of causes) {
    if (typeof cause !== "object" || cause === null) continue;
    const { name, code, cause: inner } = cause as NodeJS.ErrnoException;
    if (LOST.test(`${name} ${cause.constructor?.name} ${code}`)) return "unknown";
    causes.add(inner);
  }
  return "failed";
}
