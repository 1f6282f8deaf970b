import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import openapiTS, { astToString } from "openapi-typescript";
import { scratch, serve, shop } from "./setup.mts";

test("the types that openapi-typescript makes take a real request and its answer", async (t) => {
  const { url } = await serve(t, shop(t));
  const types = astToString(await openapiTS(await (await fetch(`${url}/openapi.json`)).text()));
  // This is what an object becomes whose properties are not described. The first two stand for absent sections.
  const closed = types.split("\n").filter((line) => line.includes("Record<string, never>"));
  assert.deepEqual(
    closed.filter((line) => !/^export type (webhooks|\$defs) /.test(line)),
    [],
  );

  const request = {
    agent: "bot",
    action: "refund",
    args: { order: "W1", amount: 900 },
    context: { user: { tier: 2 } },
  };
  const response = await fetch(`${url}/v1/guard`, { method: "POST", body: JSON.stringify(request) });
  const folder = scratch(t);
  writeFileSync(join(folder, "api.ts"), types);
  writeFileSync(
    join(folder, "client.ts"),
    `import type { paths } from "./api";
    type Route = paths["/v1/guard"]["post"];
    type Request = Route["requestBody"]["content"]["application/json"];
    export const byName: Request = ${JSON.stringify(request)};
    export const byPosition: Request = { agent: "bot", action: "refund", args: ["W1", 900] };
    // @ts-expect-error
    export const wrong: Request = { agent: "bot", action: "refund", args: "W1" };
    export const answer: Route["responses"][403]["content"]["application/json"] = ${await response.text()};`,
  );
  const tsc = spawnSync("tsc", ["--strict", "--noEmit", "--ignoreConfig", "client.ts"], {
    cwd: folder,
    encoding: "utf8",
  });
  assert.equal(tsc.status, 0, tsc.stdout);
});
