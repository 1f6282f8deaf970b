import assert from "node:assert/strict";
import { test } from "node:test";
import {
  convertToModelMessages,
  generateText,
  isStepCount,
  isToolUIPart,
  type ModelMessage,
  readUIMessageStream,
  streamText,
  ToolLoopAgent,
  tool,
  type UIMessage,
} from "ai";
import { withGuard } from "meld-rules/ai-sdk";
import { z } from "zod";
import { scriptedModel, toolsOf } from "./ai-model.mts";
import {
  CLOSE,
  cancel,
  look,
  refund,
  type Script,
  type StartChat,
  scenarios,
  shopTools,
  type Turn,
} from "./scenarios.mts";
import { guardOf } from "./setup.mts";

const stopWhen = isStepCount(20);
const runtimeContext = { sessionId: "a" };

function chatBy(way: "generate" | "stream"): StartChat {
  return (guard, tools, sessionId, options) => {
    let history: ModelMessage[] = [];
    async function run(messages: ModelMessage[], script: Script): Promise<Turn> {
      const own = {
        model: scriptedModel(script),
        tools: toolsOf(tools),
        stopWhen,
        messages,
        runtimeContext: { sessionId },
      };
      const settings = withGuard(own, guard, options);
      const result = way === "generate" ? await generateText(settings) : streamText(settings);
      const saved = JSON.stringify([...messages, ...(await result.responseMessages)]);
      const requests = (await result.content).filter((part) => part.type === "tool-approval-request");
      const open = requests.filter((request) => !request.isAutomatic);
      history = JSON.parse(saved);
      const resume = (approved: boolean) => {
        const content = open.map(({ approvalId }) => ({
          type: "tool-approval-response",
          approvalId,
          approved,
        }));
        return run([...JSON.parse(saved), { role: "tool", content }], script);
      };
      return { isPaused: open.length > 0, shown: await result.text, resume };
    }
    return { say: (content, ...script) => run([...history, { role: "user", content }], script) };
  };
}

scenarios("generateText", chatBy("generate"));
scenarios("streamText", chatBy("stream"));

test("one ToolLoopAgent serves two sessions at once", async (t) => {
  const { tools, ran } = shopTools();
  const guard = await guardOf(t, "in process");
  const scripts: Record<string, Script> = { a: [look("W1"), cancel("W1")], b: [look("W2"), cancel("W1")] };
  const agent = new ToolLoopAgent({
    ...withGuard({ tools: toolsOf(tools) }, guard),
    model: scriptedModel([]),
    callOptionsSchema: z.string(),
    prepareCall: (call) => ({
      ...call,
      model: scriptedModel(scripts[call.options]),
      runtimeContext: { sessionId: call.options },
    }),
  });
  const prompt: ModelMessage[] = [{ role: "user", content: "Cancel." }];
  const [first, second] = await Promise.all(["a", "b"].map((options) => agent.generate({ prompt, options })));
  assert.match(first.text, /done/);
  assert.match(second.text, /Look the order up first/);
  assert.deepEqual(ran.sort(), ["cancel_order W1", "get_order W1", "get_order W2"]);
});

test("an approval survives the round trip through a chat's UI messages", async (t) => {
  const { tools, ran } = shopTools();
  const guard = await guardOf(t, "in process");
  const own = { model: scriptedModel([refund(300)]), tools: toolsOf(tools), stopWhen, runtimeContext };
  const settings = withGuard(own, guard, { approver: "lee" });
  const stream = streamText({ ...settings, prompt: "Refund." }).toUIMessageStream();
  let reply: UIMessage = { id: "", role: "assistant", parts: [] };
  for await (const message of readUIMessageStream({ stream })) reply = message;
  const part = reply.parts.find(isToolUIPart);
  assert.ok(part?.state === "approval-requested");
  assert.match(part.approval.requestReason ?? "", /A person approves a refund over 100/);
  Object.assign(part, { state: "approval-responded", approval: { ...part.approval, approved: true } });
  await generateText({ ...settings, messages: await convertToModelMessages([reply]) });
  assert.deepEqual(ran, ["refund W1 300"]);
});

test("an old yes does not answer a later approval of the same call", async (t) => {
  const { tools, ran } = shopTools();
  const chat = chatBy("generate")(await guardOf(t, "in process"), tools, "a", { approver: "lee" });
  const first = await chat.say("Refund.", refund(150));
  await first.resume(true);
  assert.ok((await chat.say("Again.", refund(150))).isPaused);
  await first.resume(true);
  assert.deepEqual(ran, ["refund W1 150"]);
});

test("the application's own settings still apply, and keep their types", async (t) => {
  const ran: number[] = [];
  const guard = await guardOf(t, "in process");
  const inputSchema = z.object({ order: z.string(), amount: z.number() });
  const tools = { refund: tool({ inputSchema, execute: async ({ amount }) => ran.push(amount) }) };
  const common = { tools, stopWhen, runtimeContext, prompt: "Refund." };
  const steps: number[] = [];
  const result = await generateText(
    withGuard(
      {
        ...common,
        model: scriptedModel([refund(1), refund(2), refund(900)]),
        toolApproval: { refund: ({ amount }) => (amount === 1 ? "denied" : "approved") },
        prepareStep: ({ stepNumber }) => void steps.push(stepNumber),
      },
      guard,
    ),
  );
  const output: number = result.steps[1].staticToolResults[0].output;
  const model = scriptedModel([refund(900), refund(3)]);
  await generateText(withGuard({ ...common, model, toolApproval: () => "approved" }, guard));
  assert.deepEqual([ran, steps, output], [[2, 3], [0, 1, 2, 3], 1]);
});

test("no tool runs if the guard's toolApproval or prepareStep is replaced", async (t) => {
  const { tools, ran } = shopTools();
  for (const replacement of [{ toolApproval: {} }, { prepareStep: () => undefined }]) {
    const settings = withGuard({ tools: toolsOf(tools), stopWhen }, await guardOf(t, "in process"));
    const model = scriptedModel([look("W1")]);
    const { text } = await generateText({ ...settings, model, prompt: "Look.", ...replacement });
    assert.match(text, /has not run/);
  }
  assert.deepEqual(ran, []);
});

test("a tool's results in parts are passed on, and the last is reported", async (t) => {
  const { tools, ran } = shopTools();
  const get_order = tool({
    inputSchema: z.object({ order: z.string() }),
    async *execute() {
      yield { status: "loading" };
      yield { status: "pending" };
    },
  });
  const model = scriptedModel([look("W1"), cancel("W1")]);
  const own = { model, tools: { ...toolsOf(tools), get_order }, stopWhen, runtimeContext, prompt: "Cancel." };
  const outputs: unknown[] = [];
  for await (const part of streamText(withGuard(own, await guardOf(t, "in process"))).fullStream) {
    if (part.type === "tool-result" && part.preliminary) outputs.push(part.output);
  }
  assert.deepEqual([outputs, ran], [[{ status: "loading" }, { status: "pending" }], ["cancel_order W1"]]);
});

test("a message that got no answer is not reported again with the next", async (t) => {
  const { tools, ran } = shopTools();
  const guard = await guardOf(t, "in process");
  const send = (texts: string[], ...script: Script) => {
    const messages = texts.map((content) => ({ role: "user" as const, content }));
    const settings = { model: scriptedModel(script), tools: toolsOf(tools), messages, runtimeContext };
    return generateText(withGuard(settings, guard));
  };
  await send(["Close my account."]);
  await send(["Close my account.", "Hello?"], CLOSE);
  assert.deepEqual(ran, []);
  await send(["Close my account.", "Hello?", "Close my account."], CLOSE);
  assert.deepEqual(ran, ["close_account"]);
});

test("the guard's functions get the runtime context", async (t) => {
  const guard = await guardOf(t, "in process", { session: (call) => call.framework.chat });
  const own = { model: scriptedModel([refund(300)]), tools: toolsOf(shopTools().tools), prompt: "Refund." };
  await generateText(withGuard({ ...own, runtimeContext: { chat: "c7" } }, guard));
  assert.equal((await guard.approvals())[0].session, "c7");
});

test("a tool that runs elsewhere must be named", async (t) => {
  const guard = await guardOf(t, "in process");
  const tools = { ask: tool({ inputSchema: z.object({}), outputSchema: z.string() }) };
  assert.throws(() => withGuard({ tools }, guard), /unguarded: \["ask"\]/);
  assert.equal(withGuard({ tools }, guard, { unguarded: ["ask"] }).tools.ask, tools.ask);
});
