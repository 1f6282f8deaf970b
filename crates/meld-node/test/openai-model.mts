// A model for the OpenAI Agents SDK that follows a script.

import { type Model, setTracingDisabled, tool } from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents/testing";
import { callsOf, type Script, type ShopTool } from "./scenarios.mts";

setTracingDisabled(true);
let lastId = 0;

/** It takes each step out of `script`. At the end it says the last tool result that it was shown. */
export function scriptedModel(script: Script): Model {
  const respond = modelResponder(({ request: { input } }) => {
    const step = script.shift();
    if (step) {
      return callsOf(step).map(([fullName, args]) => {
        const [name, namespace] = fullName.split(".").reverse();
        return functionCall(name, args, { callId: `call${++lastId}`, namespace });
      });
    }
    const result = Array.isArray(input)
      ? input.findLast((it) => it.type === "function_call_result")
      : undefined;
    return [assistantMessage(JSON.stringify(result?.output ?? ""))];
  });
  return new ScriptedModel(Array(20).fill(respond));
}

export function toolsOf(tools: ShopTool[]) {
  return tools.map(({ name, schema, execute, needsApproval }) =>
    tool({ name, description: name, parameters: schema, execute, needsApproval }),
  );
}
