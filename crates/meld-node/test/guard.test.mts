import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, test } from "node:test";
import { ApprovalRequired, type Call, Guard, PolicyReject, Rules, UnavailableError } from "meld-rules";
import { guardOf, guardOfText, meldc, PLACES, scratch, serve, shop } from "./setup.mts";

const refund = (amount: unknown) => ({ order: "W1", amount });

for (const place of PLACES) {
  describe(place, () => {
    test("a dry run counts nothing, and holds nothing", async (t) => {
      const guard = await guardOf(t, place, { session: "a" });
      for (let count = 0; count < 6; count++) {
        const { allowed, dryRun, record } = await guard.dryRun("refund", refund(100));
        assert.deepEqual([allowed, dryRun, record], [true, true, undefined]);
      }
      assert.equal((await guard.dryRun("refund", refund(300))).outcome, "hold");
      assert.deepEqual(await guard.approvals(), []);
    });

    test("a hundred calls at once do not pass a budget", async (t) => {
      const guard = await guardOf(t, place, { session: "a" });
      const judgements = await Promise.all(
        Array.from({ length: 100 }, () => guard.judge("refund", refund(50))),
      );
      assert.equal(judgements.filter((it) => it.allowed).length, 10);
    });

    test("a held call is listed, waited for, answered and then passes", async (t) => {
      const guard = await guardOf(t, place, { session: "a" });
      const pay = guard.tool(
        "refund",
        (args: { amount: unknown }, receipt: string) => `${receipt} ${args.amount}`,
      );
      const held = await pay(refund(300), "paid").catch((error) => error);
      assert.ok(held instanceof ApprovalRequired && held instanceof PolicyReject && held.approval);
      assert.deepEqual(
        (await guard.approvals()).map((it) => it.id),
        [held.approval],
      );
      assert.equal((await guard.wait(held.approval, { timeoutMs: 1 })).state, "pending");
      await assert.rejects(guard.wait(held.approval, { signal: AbortSignal.timeout(1) }), {
        name: "AbortError",
      });
      const waiting = guard.wait(held.approval);
      await guard.approve(held.approval, { by: "lee", because: "Fine." });
      const { state, by, because } = await waiting;
      assert.deepEqual([state, by, because], ["approved", "lee", "Fine."]);
      assert.equal(await pay(refund(300), "paid"), "paid 300");
      await assert.rejects(guard.approve(held.approval, { by: "lee" }), RangeError);
      await assert.rejects(guard.approval("../status"), RangeError);
    });

    test("a result is reported by hand", async (t) => {
      const guard = await guardOf(t, place, { session: "a" });
      const looked = await guard.judge("get_order", ["W1"]);
      assert.ok(!(await guard.dryRun("cancel_order", ["W1"])).allowed);
      await guard.report(looked, "ok", { status: "pending" });
      assert.ok((await guard.dryRun("cancel_order", ["W1"])).allowed);
      assert.ok(!(await guard.dryRun("cancel_order", ["W1"], { session: "b" })).allowed);
    });

    test("an argument that cannot be read is named", async (t) => {
      const { outcome, message } = await (await guardOf(t, place)).judge("refund", refund(NaN));
      assert.equal(outcome, "deny");
      assert.match(message, /`args\.amount` is NaN/);
    });

    test("context gets the call, and what no rule reads stays out of the record", async (t) => {
      const folder = scratch(t);
      await writeFile(join(folder, "meld.toml"), '[[layer]]\nname = "a"\nrules = ["a.meld"]\n');
      await writeFile(
        join(folder, "a.meld"),
        '(permittedToDo-WRT S * greet :when (= (context tier) "gold"))',
      );
      const context = async (call: Call) => ({
        tier: call.args.name === "ann" ? "gold" : "none",
        born: "in May",
      });
      const guard = await guardOf(t, place, { context }, folder);
      assert.ok((await guard.judge("greet", { name: "ann" })).allowed);
      assert.ok(!(await guard.judge("greet", { name: "bo" })).allowed);
      assert.ok((await guard.judge("greet", { name: "bo" }, { context: { tier: "gold" } })).allowed);
      const trail = meldc(folder, "audit", "export");
      assert.match(trail, /gold/);
      assert.doesNotMatch(trail, /in May/);
    });
  });
}

const ANYTHING = "(permittedToDo-WRT S * send)";
const OWN_ORDERS = `(permittedToDo-WRT S * refund)
  (forbiddenToDo * (refund ?order) :when (!= (field (lookup orders ?order) customer) "ann"))`;

test("lookups get the call and the caller's async context, and may use the thread pool", async (t) => {
  const user = new AsyncLocalStorage<string>();
  const orders = async (key: string, call: Call) => {
    await readFile(import.meta.filename);
    return key === call.args[0] ? { customer: user.getStore() } : undefined;
  };
  const guard = guardOfText(t, OWN_ORDERS, { lookups: { orders } });
  const names = Array.from({ length: 80 }, (_, index) => (index % 2 ? "ann" : "bo"));
  const judgements = await Promise.all(
    names.map((name) => user.run(name, () => guard.judge("refund", ["W1"]))),
  );
  assert.deepEqual(
    judgements.map((it) => it.allowed),
    names.map((name) => name === "ann"),
  );
});

test("a function of the application's that fails denies, and its error stays private", async (t) => {
  const fail = () => assert.fail("password");
  const guards = [
    guardOfText(t, OWN_ORDERS, { lookups: { orders: fail } }),
    guardOfText(t, OWN_ORDERS, { lookups: { orders: () => ({ customer: "ann", total: NaN }) } }),
    ...[
      { context: fail },
      { context: async () => fail() },
      { context: new Map([["a", 1]]) },
      { session: fail },
    ].map((options) => guardOfText(t, "(permittedToDo-WRT S * refund)", options)),
  ];
  for (const guard of guards) {
    const { outcome, message } = await guard.judge("refund", ["W1"]);
    assert.equal(outcome, "deny");
    assert.doesNotMatch(message, /password/);
  }
});

test("a tool does not run with arguments that changed while they were judged", async (t) => {
  const args = { to: "ann" };
  const sending = guardOfText(t, ANYTHING).tool("send", (_: object) => assert.fail("it ran"))(args);
  args.to = "everyone";
  await assert.rejects(sending, PolicyReject);
});

test("a failed call may be repeated, but not one whose end is unknown", async (t) => {
  const guard = guardOfText(t, `${ANYTHING} (forbiddenToDo * (send ?to) :when (called (send ?to)))`, {
    session: "a",
  });
  const reset = Object.assign(new Error(), { code: "ECONNRESET" });
  const endings: [() => unknown, string][] = [
    [() => "sent", "deny"],
    [() => Promise.reject(new Error("no such user")), "allow"],
    [() => ({ isError: true }), "allow"],
    [() => Promise.reject(new TypeError("fetch failed", { cause: reset })), "hold"],
    [() => Promise.reject(new DOMException("", "TimeoutError")), "hold"],
    [async function* () {}, "hold"],
  ];
  for (const [index, [end, outcome]] of endings.entries()) {
    await guard
      .tool("send", (_: unknown[]) => end())([index])
      .catch(() => {});
    assert.equal((await guard.dryRun("send", [index])).outcome, outcome, `${end}`);
  }
});

test("an approver sees a large integer exactly", async (t) => {
  const guard = guardOfText(t, `${ANYTHING} (requireApproval * send)`);
  await guard.judge("send", [2n ** 60n + 1n]);
  assert.deepEqual((await guard.approvals())[0].args, [2n ** 60n + 1n]);
});

test("a wrong option is an error", (t) => {
  assert.throws(() => guardOfText(t, ANYTHING, { role: ["guest"] }), /no option `role`/);
  assert.throws(() => guardOfText(t, ANYTHING, { audience: "customers" }), /`audience`/);
  assert.throws(() => new Guard(Rules.fromText(ANYTHING), { agent: "bot" }), /`store`/);
  assert.throws(() => Guard.connect("127.0.0.1", undefined, { agent: "bot" }), RangeError);
});

test("a service with tokens takes only the right one", async (t) => {
  const folder = shop(t);
  const token = meldc(folder, "token", "tokens.toml", "--gateway", "app");
  const { url } = await serve(t, folder, ["--listen", "0", "--tokens", "tokens.toml"]);
  assert.ok((await Guard.connect(url, token, { agent: "bot" }).judge("get_order", ["W1"])).allowed);
  const stranger = Guard.connect(url, "wrong", { agent: "bot" });
  assert.equal((await stranger.judge("get_order", ["W1"])).outcome, "deny");
  await assert.rejects(stranger.approvals(), UnavailableError);
});

test("a server that is silent, or is not MELD's, denies without blocking the event loop", async (t) => {
  // It runs on this event loop, so its answer arrives only if that is free.
  const server = createServer((request, response) => request.url?.includes("dry-run") || response.end("OK"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const answered = await Guard.connect(url, undefined, { agent: "bot" }).judge("send");
  assert.match(`${answered.outcome} ${answered}`, /^deny .*status 200/s);
  assert.equal(
    (await Guard.connect(url, undefined, { agent: "bot", timeoutMs: 50 }).dryRun("send")).outcome,
    "deny",
  );
});
