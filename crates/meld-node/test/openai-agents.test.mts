import assert from "node:assert/strict";
import { test } from "node:test";
import {
  Agent,
  type AgentInputItem,
  type MCPServer,
  MemorySession,
  Runner,
  RunState,
  run,
  tool,
  toolNamespace,
  webSearchTool,
} from "@openai/agents";
import { guardAgent } from "meld-rules/openai-agents";
import { z } from "zod";
import { scriptedModel, toolsOf } from "./openai-model.mts";
import {
  CLOSE,
  refund,
  type Script,
  type ShopTool,
  type StartChat,
  scenarios,
  shopTools,
  type Turn,
} from "./scenarios.mts";
import { guardOf, guardOfText } from "./setup.mts";

function agentOf(tools: ShopTool[], ...script: Script): Agent {
  return new Agent({ name: "shop", model: scriptedModel(script), tools: toolsOf(tools) });
}

const context = { sessionId: "a" };

function chatBy(way: "run" | "stream"): StartChat {
  return (guard, tools, sessionId, options) => {
    let history: AgentInputItem[] = [];
    async function turn(
      start: AgentInputItem[] | { saved: string; isApproved: boolean },
      script: Script,
    ): Promise<Turn> {
      const own = new Agent({ name: "shop", model: scriptedModel(script), tools: toolsOf(tools) });
      const agent = guardAgent(own, guard, options);
      const input = Array.isArray(start) ? start : await answered(agent, start.saved, start.isApproved);
      const context = { sessionId };
      const result =
        way === "run"
          ? await run(agent, input, { context })
          : await run(agent, input, { context, stream: true });
      if ("completed" in result) await result.completed;
      history = result.history;
      const isPaused = result.interruptions.length > 0;
      const saved = result.state.toString();
      const resume = (isApproved: boolean) => turn({ saved, isApproved }, script);
      return { isPaused, shown: isPaused ? "" : String(result.finalOutput), resume };
    }
    return { say: (content, ...script) => turn([...history, { role: "user", content }], script) };
  };
}

async function answered(agent: Agent, saved: string, isApproved: boolean) {
  const state = await RunState.fromString(agent, saved);
  for (const item of state.getInterruptions()) {
    if (isApproved) state.approve(item);
    else state.reject(item);
  }
  return state;
}

scenarios("run", chatBy("run"));
scenarios("a streamed run", chatBy("stream"));

for (const preApprovalInputGuardrails of [false, true]) {
  for (const kind of ["plain", "namespaced"]) {
    test(`a ${kind} tool resumes in memory, with early guardrails ${preApprovalInputGuardrails}`, async (t) => {
      for (const approver of [undefined, "lee"]) {
        const { tools, ran } = shopTools();
        const name = kind === "plain" ? "refund" : "shop.refund";
        const agent = agentOf(tools, [name, { order: "W1", amount: 300 }]);
        if (kind === "namespaced") {
          agent.tools = toolNamespace({ name: "shop", description: "Orders.", tools: toolsOf(tools) });
        }
        guardAgent(agent, await guardOf(t, "in process"), { approver });
        const options = { context, toolExecution: { preApprovalInputGuardrails } };
        const { state, interruptions } = await run(agent, "Refund.", options);
        state.approve(interruptions[0]);
        await run(agent, state, options);
        assert.deepEqual(ran, approver ? ["refund W1 300"] : []);
      }
    });
  }
}

test("a held call does not run if the SDK's answer cannot be seen", async (t) => {
  const { tools, ran } = shopTools();
  const agent = guardAgent(agentOf(tools, refund(300)), await guardOf(t, "in process"));
  const { state, interruptions, runContext } = await run(agent, "Refund.", { context });
  state.approve(interruptions[0]);
  t.mock.method(runContext, "toJSON", () => ({ approvals: {} }));
  await assert.rejects(run(agent, state), /without being judged/);
  assert.deepEqual(ran, []);
});

test("a yes for all of a tool's calls answers only the call that was shown", async (t) => {
  const { tools, ran } = shopTools();
  const own = agentOf(tools, refund(150), refund(150), refund(150), refund(900), refund(5));
  const agent = guardAgent(own, await guardOf(t, "in process"), { approver: "lee" });
  const { state, interruptions } = await run(agent, "Refund.", { context });
  state.approve(interruptions[0], { alwaysApprove: true });
  await run(agent, state);
  assert.deepEqual(ran, ["refund W1 150", "refund W1 5"]);
});

test("handoffs and clones are guarded, and an agent that shares the tools is not", async (t) => {
  const { tools, ran } = shopTools();
  const clerk = agentOf(tools, refund(900), refund(1));
  const triage = new Agent({
    name: "triage",
    model: scriptedModel([["transfer_to_shop", {}]]),
    handoffs: [clerk],
  });
  guardAgent(triage, await guardOf(t, "in process"));
  await run(triage, "Close my account.", { context });
  const clone = clerk.clone({ model: scriptedModel([refund(901), CLOSE]) });
  await run(clone, "Close my account.", { context });
  await run(new Agent({ name: "free", model: scriptedModel([refund(902)]), tools: clerk.tools }), "Go.");
  assert.deepEqual(ran, ["refund W1 1", "close_account", "refund W1 902"]);
});

test("messages that come back from the SDK's session are not reported again", async (t) => {
  const { tools, ran } = shopTools();
  const guard = await guardOf(t, "in process");
  const options = { context, session: new MemorySession() };
  await run(guardAgent(agentOf(tools), guard), "Close my account.", options);
  await run(guardAgent(agentOf(tools, CLOSE), guard), "Close my account.", options);
  assert.deepEqual(ran, ["close_account"]);
});

test("a message that is added to a saved run is reported", async (t) => {
  const { tools, ran } = shopTools();
  const agent = guardAgent(agentOf(tools, refund(300), CLOSE), await guardOf(t, "in process"));
  const paused = await run(agent, "Close my account.", { context });
  const state = await answered(agent, paused.state.toString(), false);
  state.addInput("Close my account.");
  await run(agent, state);
  assert.deepEqual(ran, ["close_account"]);
});

test("what a tool's own error function gives is no success", async (t) => {
  const rules = `(permittedToDo-WRT S * verify) (permittedToDo-WRT S * pay)
    (forbiddenToDo * pay :when (= (count (calls verify :status (ok))) 0))`;
  const settings = {
    name: "verify",
    description: "",
    parameters: z.object({}),
    errorFunction: () => "Sorry.",
    timeoutErrorFunction: () => "Too slow.",
  };
  const fails = tool({ ...settings, execute: () => Promise.reject(new Error("unknown customer")) });
  const hangs = tool({ ...settings, timeoutMs: 1, execute: () => new Promise(() => {}) });
  const givesText = tool({ ...settings, execute: () => "verified" });
  const givesMap = tool({ ...settings, execute: () => ({ verified: true }) });
  for (const tracingDisabled of [false, true]) {
    const outcomes = [];
    for (const verify of [fails, hangs, givesText, givesMap]) {
      const guard = guardOfText(t, rules, { session: "a" });
      const agent = new Agent({ name: "shop", model: scriptedModel([["verify", {}]]), tools: [verify] });
      await new Runner({ tracingDisabled }).run(guardAgent(agent, guard), "Pay.");
      outcomes.push((await guard.dryRun("pay")).allowed);
    }
    assert.deepEqual(outcomes, [false, false, !tracingDisabled, true]);
  }
});

test("an agent that runs as a tool pauses the outer run, and does not speak for the user", async (t) => {
  for (const isOuterGuarded of [false, true]) {
    const { tools, ran } = shopTools();
    const guard = await guardOf(t, "in process");
    const inner = guardAgent(agentOf(tools, CLOSE, refund(300)), guard, { approver: "lee" });
    const model = scriptedModel([["ask", { input: "Close my account." }]]);
    const outer = new Agent({ name: "outer", model, tools: [inner.asTool({ toolName: "ask" })] });
    if (isOuterGuarded) guardAgent(outer, guardOfText(t, "(permittedToDo-WRT S * ask)"));
    await guard.event("userSays", { text: "Close my account." }, { session: "a" });
    const paused = await run(outer, "Help.", { context });
    assert.deepEqual([paused.interruptions.length, ran], [1, []]);
    await run(outer, await answered(outer, paused.state.toString(), true));
    assert.deepEqual(ran, ["refund W1 300"]);
  }
});

test("the tools of an MCP server are guarded", async (t) => {
  const ran: unknown[] = [];
  const nothing = async () => {};
  const inputSchema = { type: "object" as const, properties: {}, required: [], additionalProperties: false };
  const server: MCPServer = {
    name: "shop",
    cacheToolsList: false,
    connect: nothing,
    close: nothing,
    invalidateToolsCache: nothing,
    listTools: async () => [{ name: "refund", inputSchema }],
    callTool: async (_name, args) => [{ type: "text", text: String(ran.push(args?.amount)) }],
  };
  const own = new Agent({
    name: "shop",
    model: scriptedModel([refund(900), refund(300)]),
    mcpServers: [server],
  });
  const agent = guardAgent(own, await guardOf(t, "in process"), { approver: "lee" });
  const paused = await run(agent, "Refund.", { context });
  await run(agent, await answered(agent, paused.state.toString(), true));
  assert.deepEqual(ran, [300]);
});

test("a hosted tool must be named", async (t) => {
  const guard = await guardOf(t, "in process");
  const agent = new Agent({ name: "shop", model: scriptedModel([]), tools: [webSearchTool()] });
  assert.throws(() => guardAgent(agent, guard), /unguarded: \["web_search"\]/);
  await run(guardAgent(agent, guard, { unguarded: ["web_search"] }), "Hello.");
  agent.tools.push(webSearchTool({ name: "later" }));
  await assert.rejects(run(agent, "Hello."), /unguarded: \["later"\]/);
});
