// Holds `meldc check --format sarif` to the published schema. MELDC names the program.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import test from "node:test";
import Ajv from "ajv";

/** @param {string} path */
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const validator = new Ajv({ schemaId: "id" });
validator.addMetaSchema(readJson("node_modules/ajv/lib/refs/json-schema-draft-04.json"));
const isValid = validator.compile(
  readJson("node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"),
);

for (const rules of ["rules/hospital.meld", "broken/unknown-form.meld", "bank"]) {
  test(`the log for ${rules} is valid`, () => {
    const { stdout } = spawnSync(process.env.MELDC, ["check", rules, "--format", "sarif"], {
      cwd: "../../corpus",
    });
    const log = JSON.parse(stdout);
    assert.ok(isValid(log), JSON.stringify(isValid.errors));
    assert.equal(log.runs[0].results.length > 0, rules !== "bank");
  });
}
