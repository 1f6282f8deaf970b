import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import * as imported from "meld-rules";
import { CompileError, LoadError, Rules } from "meld-rules";
import { CHECKOUT, meldc, scratch } from "./setup.mts";

const require = createRequire(import.meta.url);
const HOSPITAL = join(CHECKOUT, "corpus/rules/hospital.meld");

test("import and require give the same classes", () => {
  const required = require("meld-rules");
  const names = [
    "ApprovalRequired",
    "CompileError",
    "Guard",
    "LoadError",
    "PolicyReject",
    "Rules",
    "UnavailableError",
  ] as const;
  assert.deepEqual(Object.keys(required).sort(), names);
  for (const name of names) assert.equal({ ...imported }[name], required[name]);
});

test("the package has the version of its meldc", () => {
  assert.equal(meldc(".", "--version").split(/\s/)[1], require("meld-rules/package.json").version);
});

test("verdicts are those of meldc", (t) => {
  const requests = ["ada", "doctor", "nurse", "nobody"].flatMap((agent) =>
    ["readRecord", "discharge", "prescribe"].map((action) => ({ agent, action, args: ["patientFile"] })),
  );
  const folder = scratch(t);
  writeFileSync(join(folder, "requests"), requests.map((it) => `${JSON.stringify(it)}\n`).join(""));
  const lines = meldc(folder, "decide", "-r", HOSPITAL, "--batch", "requests").trim().split("\n");
  const rules = Rules.fromBytes(Rules.load(HOSPITAL).toBytes());
  const verdicts = requests.map((request) => rules.decide(request));
  for (const [index, verdict] of verdicts.entries()) {
    const expected = JSON.parse(lines[index]);
    const { decision, reason, obligatory } = expected;
    assert.deepEqual({ ...verdict }, { permitted: decision === "PERMITTED", decision, reason, obligatory });
    assert.deepEqual(verdict.toJSON(), expected);
  }
  assert.equal(new Set(verdicts.map((verdict) => verdict.decision)).size, 3);
  assert.equal(rules.digest, Rules.load([HOSPITAL]).digest);
});

test("an obligation, a plan, and a record that is missing", () => {
  const rules = Rules.fromText("(oughtToDo-WRT S bot greet)");
  const greet = { agent: "bot", action: "greet" };
  assert.ok(rules.decide(greet).obligatory);
  assert.ok(rules.decidePlan({ steps: [greet] }).permitted);
  assert.ok(!rules.decidePlan({ steps: [greet, { ...greet, action: "leave" }] }).permitted);
  assert.throws(() => rules.decidePlan({ steps: [{ ...greet, args: [NaN] }] }), /steps\.0\.args\.0/);
  const history = [{ agent: "bot", action: "log_in", result: { customer: "ann" } }];
  const verdict = Rules.load(join(CHECKOUT, "corpus/shop")).decide({
    agent: "bot",
    action: "refund",
    args: ["W2"],
    history,
  });
  assert.deepEqual(verdict.needs, [{ table: "orders", key: "W2" }]);
});

test("rules that cannot be loaded say why", () => {
  assert.throws(
    () => Rules.fromText("(forbidenToDo a b)", "mine.meld"),
    (error) => error instanceof CompileError && error.diagnostics[0].file === "mine.meld",
  );
  assert.throws(() => Rules.load("absent.meld"), LoadError);
  assert.throws(() => Rules.fromBytes(new Uint8Array(9)), LoadError);
});

const anything = Rules.fromText("(permittedToDo-WRT S * send)");
const loop: unknown[] = [];
loop.push(loop);
let wide: unknown = "x".repeat(1000);
for (let depth = 0; depth < 40; depth++) wide = [wide, wide];

const UNREADABLE: Record<string, unknown> = {
  NaN: NaN,
  infinity: -Infinity,
  "undefined in a list": [undefined],
  "a hole in a list": Array(1),
  "a function": () => 1,
  "a symbol": Symbol("s"),
  "half a surrogate pair": "a\ud800",
  "half a surrogate pair in a key": { "\udc00": 1 },
  toJSON: { secret: 1, toJSON: () => "harmless" },
  "an instance": new (class Order {})(),
  "inherited properties": Object.create({ secret: 1 }),
  "inherited properties with no root": Object.create(Object.assign(Object.create(null), { secret: 1 })),
  "a boxed number": Object(900),
  "a promise": Promise.resolve(1),
  "a map with numbers as keys": new Map([[1, 1]]),
  "an invalid date": new Date(NaN),
  "bytes that are no text": new Uint8Array([0xff]),
  "a getter that throws": Object.defineProperty({}, "a", { get: () => assert.fail() }),
  "a list in itself": loop,
  "one list many times over": wide,
};
for (const [name, body] of Object.entries(UNREADABLE)) {
  test(`${name} makes the request invalid, and is named`, () => {
    const verdict = anything.decide({ agent: "bot", action: "send", args: { body } });
    assert.deepEqual([verdict.permitted, `${verdict}`], [false, "UNDECIDABLE (invalid_request)"]);
    assert.match(verdict.explain(), /`args\.body/);
  });
}

test("the rules see what a value holds", () => {
  const rules = Rules.fromText("(permittedToDo-WRT S * (same ?a ?b) :when (= ?a ?b))");
  const isSame = (...args: unknown[]) => rules.decide({ agent: "bot", action: "same", args }).permitted;
  const pairs = [
    [new Map([["a", 1]]), { a: 1 }],
    [new Map([["__proto__", 1]]), JSON.parse('{"__proto__": 1}')],
    [new Set([1, 2]), [1, 2]],
    [{ a: 1, b: undefined }, { a: 1 }],
    [Object.defineProperty({}, "a", { value: 1 }), { a: 1 }],
    [runInNewContext("({ a: [1] })"), { a: [1] }],
    [new Date(0), "1970-01-01T00:00:00.000Z"],
    [new URL("https://example.org"), "https://example.org/"],
    [Buffer.from('é"\\\n\0😀'), 'é"\\\n\0😀'],
    [5n, 5],
    [-0, 0],
  ];
  for (const [value, plain] of pairs) {
    assert.ok(isSame(value, plain), JSON.stringify(plain));
    assert.ok(!isSame(value, {}));
  }
  assert.ok(!isSame(2n ** 60n, 2n ** 60n + 1n));
  assert.ok(!isSame('a","a'));
});

test("a misspelt key makes the request invalid", () => {
  const request = { agent: "bot", action: "send", role: ["guest"] };
  assert.equal(anything.decide(request).reason, "invalid_request");
});
