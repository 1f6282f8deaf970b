// The adapters' examples in the manual, as they stand there.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CHECKOUT, PLACES, serve, shop } from "./setup.mts";

const PAGE = readFileSync(join(CHECKOUT, "docs/frameworks.md"), "utf8");
const MODELS = { "ai-agent.mts": "ai-model.mts", "openai-agent.mts": "openai-model.mts" };

const shopModule = (model: string) => `
  import { scriptedModel, toolsOf } from "../${model}";
  import { refund, shopTools } from "../scenarios.mts";
  const shop = shopTools();
  export const model = scriptedModel([refund(900), refund(300)]);
  export const tools = toolsOf(shop.tools);
  export const confirm = (_: unknown) => true;
  process.on("exit", () => console.log(shop.ran.join()));`;

for (const [name, model] of Object.entries(MODELS)) {
  for (const place of PLACES) {
    test(`${name} is short, has the right types, and runs ${place}`, async (t) => {
      let example = PAGE.split(`<!-- file: ${name} -->\n\`\`\`ts\n`)[1].split("\n```")[0];
      assert.ok(example.split("\n").length < 15);
      const [folder, rules] = [join(import.meta.dirname, `${name} ${place}`), shop(t)];
      mkdirSync(folder);
      if (place === "in process") {
        cpSync(rules, join(folder, "rules"), { recursive: true });
      } else {
        const { url } = await serve(t, rules);
        example = example.replace('new Guard(Rules.load("rules")', `Guard.connect("${url}", undefined`);
      }
      writeFileSync(join(folder, name), example);
      writeFileSync(join(folder, "shop.mts"), shopModule(model));
      writeFileSync(join(folder, "tsconfig.json"), '{"extends": "../tsconfig.json", "exclude": []}');
      const checked = spawnSync("tsc", { cwd: folder, encoding: "utf8" });
      assert.equal(checked.status, 0, checked.stdout);
      const { stdout, stderr } = spawnSync(process.execPath, [name], { cwd: folder, encoding: "utf8" });
      assert.deepEqual([stdout, stderr], ["refund W1 300\n", ""]);
    });
  }
}
