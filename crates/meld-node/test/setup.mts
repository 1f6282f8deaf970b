// Scratch projects and services. `.ci/node.sh` runs these tests on the installed package, outside the checkout.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { type ConnectOptions, Guard, Rules } from "meld-rules";

export const CHECKOUT = process.env.MELD_CHECKOUT ?? assert.fail("run these tests with .ci/node.sh");
export const MODULES = join(import.meta.dirname, "..", "node_modules");
export const MELDC = join(MODULES, "meld-rules", "native", `${process.platform}-${process.arch}`, "meldc");
export const PLACES = ["in process", "against a service"] as const;

export function scratch(t: TestContext): string {
  const folder = mkdtempSync(join(tmpdir(), "meld-"));
  t.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** A copy of the rules under which the adapters for Python are tested too. */
export function shop(t: TestContext): string {
  const folder = scratch(t);
  cpSync(join(CHECKOUT, "tests/frameworks/rules"), folder, { recursive: true });
  return folder;
}

export function meldc(folder: string, ...args: string[]): string {
  return execFileSync(MELDC, args, { cwd: folder, encoding: "utf8", stdio: "pipe" });
}

export async function serve(t: TestContext, folder: string, args = ["--listen", "0"]) {
  const child = spawn(MELDC, ["serve", ...args], { cwd: folder, stdio: ["ignore", "pipe", "ignore"] });
  const ended = once(child, "exit");
  const stop = async () => {
    child.kill("SIGKILL");
    await ended;
  };
  t.after(stop);
  for await (const line of createInterface(child.stdout)) {
    const url = /http:\S+/.exec(line);
    if (url) return { url: url[0], stop };
  }
  return assert.fail("the service did not start");
}

export async function guardOf(
  t: TestContext,
  place: (typeof PLACES)[number],
  options: Partial<ConnectOptions> = {},
  folder = shop(t),
): Promise<Guard> {
  if (place === "in process") return new Guard(Rules.load(folder), { agent: "bot", ...options });
  return Guard.connect((await serve(t, folder)).url, undefined, { agent: "bot", ...options });
}

export function guardOfText(t: TestContext, text: string, options: object = {}): Guard {
  return new Guard(Rules.fromText(text), { agent: "bot", store: scratch(t), ...options });
}
