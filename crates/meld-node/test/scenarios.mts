// What every adapter must do.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { Guard } from "meld-rules";
import type { AdapterOptions } from "meld-rules/ai-sdk";
import { z } from "zod";
import { guardOf, guardOfText, PLACES, serve, shop } from "./setup.mts";

export type ScriptedCall = [tool: string, args: Record<string, unknown>];
/** What the model does in each step of a turn: one call, or several at once. Then it answers in words. */
export type Script = (ScriptedCall | { together: ScriptedCall[] })[];

export interface Turn {
  isPaused: boolean;
  /** The last tool result that the model was shown. */
  shown: string;
  /** Answers through the framework, from the saved state alone, as another process would. */
  resume(isApproved: boolean): Promise<Turn>;
}

export interface Chat {
  say(text: string, ...script: Script): Promise<Turn>;
}

export type StartChat = (guard: Guard, tools: ShopTool[], session: string, options?: AdapterOptions) => Chat;

export interface ShopTool {
  name: string;
  schema: z.ZodObject;
  needsApproval?: boolean;
  // biome-ignore lint/suspicious/noExplicitAny: the schema says what it is
  execute(args: any): Promise<unknown>;
}

export function callsOf(step: Script[number]): ScriptedCall[] {
  return Array.isArray(step) ? [step] : step.together;
}

export function shopTools(changes: Record<string, Partial<ShopTool>> = {}) {
  const ran: string[] = [];
  const order = z.string();
  const schemas = {
    get_order: z.object({ order }),
    cancel_order: z.object({ order }),
    refund: z.object({ order, amount: z.number() }),
    close_account: z.object({}),
  };
  const tools = Object.entries(schemas).map(
    ([name, schema]): ShopTool => ({
      name,
      schema,
      async execute(args) {
        ran.push([name, ...Object.values(args)].join(" "));
        return name === "get_order" ? { status: args.order === "W1" ? "pending" : "shipped" } : "done";
      },
      ...changes[name],
    }),
  );
  return { tools, ran };
}

export const refund = (amount: number): ScriptedCall => ["refund", { order: "W1", amount }];
export const look = (order: string): ScriptedCall => ["get_order", { order }];
export const cancel = (order: string): ScriptedCall => ["cancel_order", { order }];
export const CLOSE: ScriptedCall = ["close_account", {}];

export function scenarios(name: string, start: StartChat): void {
  for (const place of PLACES) {
    describe(`${name}, ${place}`, () => {
      test("an allowed call runs, and is charged once", async (t) => {
        const { tools, ran } = shopTools();
        const chat = start(await guardOf(t, place), tools, "a");
        const turn = await chat.say("Refund.", ...Array(5).fill(refund(100)));
        assert.match(turn.shown, /done/);
        await chat.say("More.", refund(1));
        assert.deepEqual(ran, Array(5).fill("refund W1 100"));
      });

      test("the model is told of a denial, and corrects its call", async (t) => {
        const { tools, ran } = shopTools();
        const chat = start(await guardOf(t, place), tools, "a");
        assert.match((await chat.say("Refund.", refund(900))).shown, /A refund is at most 500\./);
        await chat.say("Try again.", refund(900), refund(90));
        assert.deepEqual(ran, ["refund W1 90"]);
      });

      test("a held call pauses the run, and runs once after its approval", async (t) => {
        const { tools, ran } = shopTools();
        const guard = await guardOf(t, place);
        const turn = await start(guard, tools, "a").say("Refund.", refund(300));
        assert.deepEqual([turn.isPaused, ran], [true, []]);
        const [held, ...others] = await guard.approvals();
        assert.deepEqual([held.args, held.session, others], [{ order: "W1", amount: 300 }, "a", []]);
        await guard.approve(held.id, { by: "lee" });
        assert.match((await turn.resume(true)).shown, /done/);
        await turn.resume(true);
        assert.deepEqual(ran, ["refund W1 300"]);
      });

      test("a yes through the framework approves nothing by itself", async (t) => {
        const { tools, ran } = shopTools();
        const guard = await guardOf(t, place);
        const turn = await start(guard, tools, "a").say("Refund.", refund(300));
        assert.match((await turn.resume(true)).shown, /A person approves a refund over 100/);
        assert.deepEqual([ran, (await guard.approvals()).length], [[], 1]);
      });

      test("with an approver a yes answers the approval, once", async (t) => {
        const { tools, ran } = shopTools();
        const guard = await guardOf(t, place);
        const turn = await start(guard, tools, "a", { approver: "lee" }).say("Refund.", refund(150));
        const [{ id }] = await guard.approvals();
        for (let count = 0; count < 3; count++) await turn.resume(true);
        const { state, by } = await guard.approval(id);
        assert.deepEqual([ran, state, by, await guard.approvals()], [["refund W1 150"], "used", "lee", []]);
      });

      test("a no from either side keeps the tool from running", async (t) => {
        const { tools, ran } = shopTools();
        const guard = await guardOf(t, place);
        const turn = await start(guard, tools, "a", { approver: "lee" }).say("Refund.", refund(300));
        const [{ id }] = await guard.approvals();
        await guard.approve(id, { by: "kim" });
        assert.equal((await turn.resume(false)).isPaused, false);
        await guard.deny(id, { by: "kim", because: "It was delivered." });
        assert.match((await turn.resume(true)).shown, /It was delivered/);
        assert.deepEqual(ran, []);
      });

      test("a rule reads an earlier result", async (t) => {
        const { tools, ran } = shopTools();
        const chat = start(await guardOf(t, place), tools, "a");
        await chat.say("Cancel.", cancel("W1"), look("W2"), cancel("W2"), look("W1"), cancel("W1"));
        assert.deepEqual(ran, ["get_order W2", "get_order W1", "cancel_order W1"]);
      });

      test("two sessions at once have a history and a budget each", async (t) => {
        const guard = await guardOf(t, place);
        const [first, second] = [shopTools(), shopTools()];
        const six = { together: Array(6).fill(refund(100)) };
        await Promise.all([
          start(guard, first.tools, "a").say("Go.", look("W1"), six, cancel("W1")),
          start(guard, second.tools, "b").say("Go.", look("W2"), six, cancel("W1")),
        ]);
        const five = Array(5).fill("refund W1 100");
        assert.deepEqual(first.ran, ["get_order W1", ...five, "cancel_order W1"]);
        assert.deepEqual(second.ran, ["get_order W2", ...five]);
      });

      test("each of the user's messages is reported once", async (t) => {
        const { tools, ran } = shopTools();
        const chat = start(await guardOf(t, place), tools, "a", { approver: "lee" });
        await chat.say("Close my account.");
        await (await chat.say("Close my account.", refund(300), CLOSE)).resume(true);
        await chat.say("Close my account.", CLOSE);
        assert.deepEqual(ran, ["refund W1 300", "close_account"]);
      });
    });
  }

  describe(name, () => {
    test("calls are denied while the service is down, and no message is lost", async (t) => {
      const { tools, ran } = shopTools();
      const folder = shop(t);
      const { url, stop } = await serve(t, folder);
      const chat = start(Guard.connect(url, undefined, { agent: "bot" }), tools, "a");
      await stop();
      assert.match((await chat.say("Close my account.", refund(1))).shown, /has not run/);
      await serve(t, folder, ["--listen", new URL(url).port]);
      await chat.say("Close my account.", CLOSE);
      assert.deepEqual(ran, ["close_account"]);
    });

    test("a result may be JSON text, or an MCP tool's", async (t) => {
      const text = '{"status": "pending"}';
      const structured = { content: [], structuredContent: { status: "pending" } };
      const failure = { ...structured, isError: true };
      for (const result of [text, { content: [{ type: "text", text }] }, structured, failure]) {
        const { tools, ran } = shopTools({ get_order: { execute: async () => result } });
        await start(await guardOf(t, "in process"), tools, "a").say("Cancel.", look("W1"), cancel("W1"));
        assert.deepEqual(ran, result === failure ? [] : ["cancel_order W1"]);
      }
    });

    test("a tool's own need for approval still holds, and is charged once", async (t) => {
      const { tools, ran } = shopTools({ refund: { needsApproval: true } });
      const guard = await guardOf(t, "in process");
      const chat = start(guard, tools, "a");
      assert.equal((await chat.say("Refund.", refund(900))).isPaused, false);
      const turn = await chat.say("Refund.", refund(100));
      assert.deepEqual([turn.isPaused, ran], [true, []]);
      await turn.resume(true);
      const rest = await guard.dryRun("refund", { order: "W1", amount: 400 }, { session: "a" });
      assert.deepEqual([ran, rest.outcome], [["refund W1 100"], "hold"]);
    });

    test("the rules judge the arguments that the tool gets", async (t) => {
      const schema = z.object({ order: z.string(), amount: z.number().overwrite((euros) => euros * 100) });
      const { tools, ran } = shopTools({ refund: { schema } });
      const chat = start(await guardOf(t, "in process"), tools, "a", { approver: "lee" });
      await chat.say("Refund.", refund(9), refund(1));
      await (await chat.say("Refund.", refund(3))).resume(true);
      assert.deepEqual(ran, ["refund W1 100", "refund W1 300"]);
    });

    test("a tool that throws has not succeeded", async (t) => {
      const { tools, ran } = shopTools({ get_order: { execute: () => Promise.reject(new Error("no")) } });
      const rules = `(permittedToDo-WRT S * get_order) (permittedToDo-WRT S * cancel_order)
        (forbiddenToDo * cancel_order :when (not (called get_order)))`;
      await start(guardOfText(t, rules), tools, "a").say("Cancel.", look("W1"), cancel("W1"));
      assert.deepEqual(ran, []);
    });

    test("the prompt of an agent that a tool starts is not the user's", async (t) => {
      const guard = await guardOf(t, "in process");
      const execute = async () => (await start(guard, [], "a").say("Close my account.")).shown;
      const { tools, ran } = shopTools({ get_order: { execute } });
      const chat = start(guard, tools, "a");
      await chat.say("Close my account.", look("W1"), CLOSE);
      assert.deepEqual(ran, []);
      await chat.say("Close my account.", CLOSE);
      assert.deepEqual(ran, ["close_account"]);
    });

    test("prompts can be left out, and a tool unguarded", async (t) => {
      const { tools, ran } = shopTools();
      const options = { userMessages: false, unguarded: ["refund"] };
      const chat = start(await guardOf(t, "in process"), tools, "a", options);
      await chat.say("Close my account.");
      await chat.say("Close my account.", CLOSE, refund(900));
      assert.deepEqual(ran, ["refund W1 900"]);
    });

    test("a customer's model is told of no file", async (t) => {
      const guard = await guardOf(t, "in process", { audience: "customer" });
      const { shown } = await start(guard, shopTools().tools, "a").say("Refund.", refund(900));
      assert.match(shown, /A refund is at most 500/);
      assert.doesNotMatch(shown, /meld/i);
    });
  });
}
