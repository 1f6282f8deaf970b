// Packs the npm package from files that cargo has built, and prints the tarball's path. It needs `npm ci` here first.
//
//   node pack.mts OUTPUT_FOLDER linux-x64=target/release [darwin-arm64=FOLDER …]
//
// Each folder holds `meldc` and the library of the crate meld-node, under the names that cargo gives them.

import { execFileSync, execSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const BUILT: Record<string, { library: string; program: string }> = {
  linux: { library: "libmeld_node.so", program: "meldc" },
  darwin: { library: "libmeld_node.dylib", program: "meldc" },
  win32: { library: "meld_node.dll", program: "meldc.exe" },
};
const here = import.meta.dirname;

function addTarget(stage: string, argument: string): void {
  const match = /^((linux|darwin|win32)-(?:x64|arm64))=(.+)$/.exec(argument);
  if (!match)
    throw new Error(`\`${argument}\` must be like linux-x64=FOLDER, darwin-arm64=FOLDER or win32-x64=FOLDER`);
  const [, target, system, built] = match;
  const { library, program } = BUILT[system];
  const folder = join(stage, "native", target);
  fs.mkdirSync(folder, { recursive: true });
  fs.copyFileSync(join(built, library), join(folder, "meld.node"));
  fs.copyFileSync(join(built, program), join(folder, program));
  // A file loses its mode on the way from one job of a workflow to the next.
  fs.chmodSync(join(folder, program), 0o755);
}

function pack(stage: string, output: string, targets: string[]): string {
  for (const target of targets) addTarget(stage, target);
  const tsc = join(here, "node_modules", "typescript", "bin", "tsc");
  const options = ["--project", here, "--noCheck", "--outDir", join(stage, "dist")];
  execFileSync(process.execPath, [tsc, ...options], { stdio: "inherit" });

  const manifest = JSON.parse(fs.readFileSync(join(here, "package.json"), "utf8"));
  // `private` keeps this folder, which has no built files, from being published.
  const published = { ...manifest, private: undefined, devDependencies: undefined };
  fs.writeFileSync(join(stage, "package.json"), JSON.stringify(published, null, 2));
  for (const name of ["README.md", "LICENSE-MIT", "LICENSE-APACHE"]) {
    fs.copyFileSync(join(here, "..", "..", name), join(stage, name));
  }

  const name = execSync("npm pack --loglevel error", { cwd: stage, encoding: "utf8" }).trim();
  fs.mkdirSync(output, { recursive: true });
  fs.copyFileSync(join(stage, name), join(output, name));
  return resolve(output, name);
}

const [output, ...targets] = process.argv.slice(2);
if (targets.length === 0) throw new Error("usage: node pack.mts OUTPUT_FOLDER TARGET=FOLDER…");
const stage = fs.mkdtempSync(join(tmpdir(), "meld-rules-"));
try {
  console.log(pack(stage, output, targets));
} finally {
  fs.rmSync(stage, { recursive: true });
}
