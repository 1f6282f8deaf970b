import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { MELDC, MODULES, scratch, shop } from "./setup.mts";

const LAUNCHER = join(MODULES, ".bin", "meldc");
const WAYS = { "by execve": [], "as a child": ["--import", "data:text/javascript,delete process.execve"] };

for (const [way, flags] of Object.entries(WAYS)) {
  test(`the launcher passes on input, output and the exit status, ${way}`, (t) => {
    const run = (args: string[], input = "") =>
      spawnSync(process.execPath, [...flags, LAUNCHER, ...args], { cwd: shop(t), input, encoding: "utf8" });
    const batch = run(
      ["decide", "--batch", "-"],
      '{"agent": "bot", "action": "get_order", "args": ["W1"]}\n',
    );
    assert.deepEqual([batch.status, JSON.parse(batch.stdout).decision, batch.stderr], [0, "PERMITTED", ""]);
    assert.equal(run(["decide", "bot", "(steal)"]).status, 3);
    assert.equal(run(["--no-such-flag"]).status, 2);
  });

  test(`the launcher passes on a signal, ${way}`, async (t) => {
    const child = spawn(process.execPath, [...flags, LAUNCHER, "serve", "--listen", "0"], { cwd: shop(t) });
    await once(child.stdout, "data");
    child.kill("SIGTERM");
    // The streams close only when the service has ended too.
    assert.deepEqual(await once(child, "close"), [0, null]);
  });
}

test("npx finds the command", () => {
  for (const name of ["meldc", "meld-rules"]) {
    assert.match(
      execFileSync("npx", ["--offline", "--no", "--", name, "--version"], { encoding: "utf8" }),
      /^meldc /,
    );
  }
});

/** A scratch home and project, and a PATH as npx sets it. */
function machine(t: TestContext) {
  const [home, project] = [realpathSync(scratch(t)), scratch(t)];
  const bin = join(home, ".local", "bin");
  const init = (folders: string[], ...args: string[]) => {
    const env = { HOME: home, PATH: [join(MODULES, ".bin"), ...folders].join(":") };
    const command = [LAUNCHER, "init", "claude", "--format", "json", ...args];
    const { status, stdout, stderr } = spawnSync(process.execPath, command, {
      cwd: project,
      env,
      encoding: "utf8",
    });
    assert.equal(status, 0, stderr);
    return { line: JSON.parse(stdout).command as string, stderr };
  };
  return { home, project, bin, init };
}

test("after init, the hook's line works with no Node.js and no package", (t) => {
  const { home, project, bin, init } = machine(t);
  const { line, stderr } = init([bin]);
  assert.doesNotMatch(stderr, /warning/);
  assert.ok(realpathSync(join(bin, "meldc")).startsWith(home));
  const read = { tool_name: "Read", tool_input: { file_path: join(project, "notes.txt") } };
  const input = JSON.stringify({ hook_event_name: "PreToolUse", session_id: "a", cwd: project, ...read });
  const env = { HOME: home, PATH: bin, CLAUDE_PROJECT_DIR: project };
  const hook = spawnSync("/bin/sh", ["-c", line], { cwd: project, env, input, encoding: "utf8" });
  assert.equal(hook.status, 0, hook.stderr);
});

test("init --user names the lasting copy, and leaves another meldc alone", (t) => {
  const { home, bin, init } = machine(t);
  mkdirSync(bin, { recursive: true });
  writeFileSync(join(bin, "meldc"), "another");
  assert.ok(init([bin], "--user").line.startsWith(`${home}/.local/share/meld/meldc hook `));
  assert.equal(readFileSync(join(bin, "meldc"), "utf8"), "another");
});

test("init warns if only npx has meldc on the PATH", (t) => {
  assert.match(machine(t).init([]).stderr, /warning: .*PATH/);
});

test("init points the link of a global install at the native program", (t) => {
  const { home, init } = machine(t);
  const prefix = scratch(t);
  symlinkSync(realpathSync(LAUNCHER), join(prefix, "meldc"));
  init([prefix]);
  assert.equal(realpathSync(join(prefix, "meldc")), realpathSync(MELDC));
  assert.ok(!existsSync(join(home, ".local", "share", "meld", "meldc")));
});
