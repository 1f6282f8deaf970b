// A model for the AI SDK that follows a script.

import { simulateStreamingMiddleware, tool, wrapLanguageModel } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { callsOf, type Script, type ShopTool } from "./scenarios.mts";

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};
let lastId = 0;

/** It takes each step out of `script`. At the end it says the last tool result that it was shown. */
export function scriptedModel(script: Script) {
  const model = new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const step = script.shift();
      const results = prompt.flatMap((message) => (message.role === "tool" ? message.content : []));
      const text = JSON.stringify(results.findLast((part) => part.type === "tool-result")?.output ?? "");
      const calls = (step ? callsOf(step) : []).map(([toolName, args]) => ({
        type: "tool-call" as const,
        toolCallId: `call${++lastId}`,
        toolName,
        input: JSON.stringify(args),
      }));
      const finishReason = { unified: step ? "tool-calls" : "stop", raw: undefined } as const;
      return { content: step ? calls : [{ type: "text", text }], finishReason, usage, warnings: [] };
    },
  });
  return wrapLanguageModel({ model, middleware: simulateStreamingMiddleware() });
}

export function toolsOf(tools: ShopTool[]) {
  return Object.fromEntries(
    tools.map(({ name, schema, execute, needsApproval }) => [
      name,
      tool({ inputSchema: schema, execute, needsApproval }),
    ]),
  );
}
