// Times `decide` beside cedar-wasm on the workload in the folder that it is given. The `speed` program runs it.
// For each line of its input, which names an engine, it writes the seconds that one decision took.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";

type Engine = (agent: string, action: string, resource: string) => boolean;
type Uid = { type: string; id: string };
type Entity = { uid: Uid; parents: Uid[] };

const REPEAT_MS = 100;
// Unlike `import`, it looks in NODE_PATH.
const require = createRequire(import.meta.url);
const wasm: typeof import("@cedar-policy/cedar-wasm/nodejs") = require("@cedar-policy/cedar-wasm/nodejs");
const { Rules }: typeof import("meld-rules") = require("meld-rules");

const folder = process.argv[2];
const read = (name: string) => readFileSync(join(folder, name), "utf8");

function meld(): Engine {
  const rules = Rules.load(join(folder, "rules.meld"));
  return (agent, action, resource) => rules.decide({ agent, action, args: [resource] }).permitted;
}

/**
 * At its best: the policies are parsed beforehand, and it is given only those for that action and resource. It takes
 * entities with each call, so it gets just the user, with all inherited roles worked out beforehand.
 */
function cedar(): Engine {
  const lines = read("policies.cedar").trim().split("\n");
  const slices = Map.groupBy(lines, (policy) => `${policy.split('"')[3]} ${policy.split('"')[5]}`);
  for (const [id, policies] of slices) {
    assert.equal(wasm.preparsePolicySet(id, { staticPolicies: policies.join("\n") }).type, "success");
  }
  const all: Entity[] = JSON.parse(read("entities.json"));
  const roles = new Map(all.filter(({ uid }) => uid.type === "Role").map((role) => [role.uid.id, role]));
  const ancestors = (entity?: Entity): string[] =>
    entity?.parents.flatMap(({ id }) => [id, ...ancestors(roles.get(id))]) ?? [];
  const users = new Map(
    all
      .filter(({ uid }) => uid.type === "User")
      .map((user) => {
        const parents = [...new Set(ancestors(user))].map((id) => ({ type: "Role", id }));
        return [user.uid.id, [{ uid: user.uid, attrs: {}, parents }]];
      }),
  );

  return (agent, action, resource) => {
    const preparsedPolicySetId = `${action} ${resource}`;
    if (!slices.has(preparsedPolicySetId)) return false;
    const answer = wasm.statefulIsAuthorized({
      principal: { type: "User", id: agent },
      action: { type: "Action", id: action },
      resource: { type: "Resource", id: resource },
      context: {},
      preparsedPolicySetId,
      entities: users.get(agent) ?? [],
    });
    assert.ok(answer.type === "success");
    return answer.response.decision === "allow";
  };
}

const queries: [string, string, string, boolean][] = JSON.parse(read("queries.json"));
const engines: Record<string, Engine> = { meld: meld(), "cedar-wasm": cedar() };

/** Each answer is checked, so that the compiler can leave no work out. */
function pass(name: string): void {
  const engine = engines[name];
  for (const query of queries) {
    if (engine(query[0], query[1], query[2]) !== query[3]) throw new Error(`${name} gave a wrong answer`);
  }
}

Object.keys(engines).forEach(pass);
console.log(`Node.js ${process.versions.node}, cedar-wasm ${wasm.getCedarSDKVersion()}.`);
for await (const name of createInterface(process.stdin)) {
  const start = performance.now();
  let passes = 0;
  for (; performance.now() - start < REPEAT_MS; passes++) pass(name);
  console.log((performance.now() - start) / 1000 / passes / queries.length);
}
