// A hook starts `meldc` for each tool call of a coding agent, so it must find the native program, in a lasting place.

import * as fs from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join } from "node:path";

/** The PATH that a coding agent will have: without the folders that npm and npx add while they run a command. */
export function lastingPath(): string {
  const isNpms = (folder: string) =>
    basename(folder) === ".bin" && basename(dirname(folder)) === "node_modules";
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.filter((folder) => !isNpms(folder)).join(delimiter);
}

/** Gives the program that `init` is to run, since `init --user` writes the path of the program that runs it. */
export function install(program: string, launcher: string, say: (line: string) => void): string {
  const places = lastingPath().split(delimiter);
  const found = places.map((folder) => join(folder, "meldc")).find((place) => fs.existsSync(place));
  if (found !== undefined && fs.realpathSync(found) === launcher) {
    // This is `npm install --global`. npm still takes a link into the package for its own.
    try {
      replace(found, (draft) => fs.symlinkSync(program, draft));
      say(`\`${found}\` now starts the native program, without Node.js`);
      return program;
    } catch (error) {
      say(`warning: \`${found}\` starts Node.js, which slows each hook, and cannot be changed: ${error}`);
    }
  }
  // npx may empty its cache, and a project may lose its node_modules.
  const copy = join(homedir(), ".local", "share", "meld", "meldc");
  replace(copy, (draft) => fs.copyFileSync(program, draft));
  say(`copied the program to \`${copy}\``);
  const link = join(homedir(), ".local", "bin", "meldc");
  if (found === undefined && !fs.lstatSync(link, { throwIfNoEntry: false })) {
    replace(link, (draft) => fs.symlinkSync(copy, draft));
    say(`linked \`${link}\` to it`);
  }
  return copy;
}

/** A hook may be starting the old file just now. */
function replace(path: string, create: (draft: string) => void): void {
  const draft = `${path}.${process.pid}`;
  fs.mkdirSync(dirname(path), { recursive: true });
  try {
    create(draft);
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
