#!/usr/bin/env node
// The command `meldc`: starts the native program in this package.

import { spawn } from "node:child_process";
import { accessSync, constants, writeSync } from "node:fs";
import { install, lastingPath } from "./install";
import { builtFile } from "./platform";

const SIGNALS: NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];
const isWindows = process.platform === "win32";

/** `process.stderr` could leave the stream in non-blocking mode for the program. */
function say(line: string): void {
  writeSync(2, `${line}\n`);
}

/** With the status 2, a coding agent blocks the call. */
function fail(error: unknown): never {
  say(`error: meldc cannot be started: ${error instanceof Error ? error.message : error}`);
  process.exit(2);
}

function main(args: string[]): void {
  let program = builtFile(isWindows ? "meldc.exe" : "meldc");
  if (!isWindows && ["init", "doctor"].includes(args[0])) process.env.PATH = lastingPath();
  if (!isWindows && args[0] === "init" && !args.some((it) => ["-h", "--help", "--dry-run"].includes(it))) {
    program = install(program, __filename, say);
  }
  // If `execve` fails, it aborts the process.
  accessSync(program, constants.X_OK);
  // Node.js 22.15 and later can become the program, except on Windows.
  if (!isWindows) process.execve?.(program, ["meldc", ...args], process.env);

  const child = spawn(program, args, { stdio: "inherit" });
  for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));
  child.on("error", fail);
  child.on("exit", (status, signal) => {
    process.exitCode = status ?? 2;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

try {
  main(process.argv.slice(2));
} catch (error) {
  fail(error);
}
