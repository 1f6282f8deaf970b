// The adapter for the OpenAI Agents SDK. It imports only types, so it works with whichever copy of the SDK runs.

import type {
  Agent,
  FunctionTool,
  InputGuardrail,
  RunContext,
  Tool,
  ToolGuardrailFunctionOutput,
  ToolInputGuardrailData,
  ToolOutputGuardrailData,
} from "@openai/agents";
import { PolicyReject } from "./errors";
import type { Guard } from "./guard";
import { onToolError } from "./openai-spans";
import { type Report, reportResult } from "./running";
import { type AdapterOptions, sessionIn, ToolCall, unguardable } from "./tool-call";
import { insideTool, newMessages, reportMessages, sessionOf, textOf } from "./user-messages";

export type { AdapterOptions };

// biome-ignore lint/suspicious/noExplicitAny: the SDK's own way to name an agent of any context and output
type AnyAgent = Agent<any, any>;

interface Setup {
  guard: Guard;
  options: AdapterOptions;
}

const ALLOW: ToolGuardrailFunctionOutput = { behavior: { type: "allow" } };
/** The SDK catches a tool's error or timeout, and passes on only such a text. */
const CAUGHT_ERROR = /^(An error occurred while running the tool|Tool '.*' timed out after)/;

const setups = new WeakMap<AnyAgent, Setup>();
/** The contexts of runs that the application itself has started. */
const outerRuns = new WeakSet<RunContext>();
/** The contexts of runs that were loaded from a saved state. */
const restoredRuns = new WeakSet<RunContext>();
/** The ids of the calls that were passed over because the run was about to pause for them. */
const unjudged = new WeakMap<RunContext, Set<string>>();

/**
 * Guards an agent's function tools and MCP tools, and those of the agents that it hands off to. It changes the agent,
 * and returns it. The session is the `sessionId` of the run's context, or else the guard's.
 */
export function guardAgent<T extends AnyAgent>(agent: T, guard: Guard, options: AdapterOptions = {}): T {
  const unstoppable = agent.tools.find(
    (it) => it.type !== "function" && !options.unguarded?.includes(it.name),
  );
  if (unstoppable) throw unguardable(unstoppable.name);
  const isHooked = setups.has(agent);
  setups.set(agent, { guard, options });
  if (!isHooked) hook(agent);
  guardHandoffs(agent);
  return agent;
}

function setupOf(agent: AnyAgent): Setup {
  return setups.get(agent) as Setup;
}

/** An agent that has a guard of its own keeps it. */
function guardHandoffs(agent: AnyAgent): void {
  const { guard, options } = setupOf(agent);
  for (const handoff of agent.handoffs) {
    const target = "agent" in handoff ? handoff.agent : handoff;
    if (!setups.has(target)) guardAgent(target, guard, options);
  }
}

function hook(agent: AnyAgent): void {
  const getAllTools = agent.getAllTools.bind(agent);
  const clone = agent.clone.bind(agent);
  // Other agents may share the tools, so each agent has copies.
  const copies = new WeakMap<Tool, Tool>();

  // The runner asks this on each turn, so MCP tools and tools that are added later pass here too.
  agent.getAllTools = async (...parameters) => {
    guardHandoffs(agent);
    // The runner passes a span too, and `RunState.fromString` does not.
    if (parameters.length === 1 && parameters[0]) restoredRuns.add(parameters[0]);
    return (await getAllTools(...parameters)).map((tool) => {
      if (setupOf(agent).options.unguarded?.includes(tool.name)) return tool;
      if (tool.type !== "function") throw unguardable(tool.name);
      const copy = copies.get(tool) ?? new GuardedTool(agent, tool).copy();
      copies.set(tool, copy);
      return copy;
    });
  };
  agent.clone = (config) => guardAgent(clone(config), setupOf(agent).guard, setupOf(agent).options);
  if (!agent.inputGuardrails.includes(USER_MESSAGES)) {
    agent.inputGuardrails = [...agent.inputGuardrails, USER_MESSAGES];
  }
  agent.on("agent_tool_start", (context, tool, { toolCall }) => {
    // If another version of the SDK keeps its approvals otherwise, that must not let a call through.
    if (toolCall.type === "function_call" && unjudged.get(context)?.has(toolCall.callId)) {
      throw new Error(
        `MELD stopped the run, since a call of \`${tool.name}\` was to start without being judged`,
      );
    }
    insideTool.enterWith(true);
  });
}

const USER_MESSAGES: InputGuardrail = {
  name: "meld",
  runInParallel: false,
  async execute({ agent, input, context }) {
    const setup = setups.get(agent);
    // An agent that runs as a tool shares the usage of the run that calls it.
    if (context.usage.requests === 0) outerRuns.add(context);
    // `state.addInput` gives a list. A tool gives text, or else sets `toolInput`.
    const isAdded = restoredRuns.has(context) && Array.isArray(input) && context.toolInput === undefined;
    const isUsers = (outerRuns.has(context) || isAdded) && !insideTool.getStore();
    if (setup && setup.options.userMessages !== false && isUsers) {
      const session = sessionOf(setup.guard, { session: sessionIn(context.context), framework: context });
      const items: object[] = typeof input === "string" ? [{ role: "user", content: input }] : input;
      const texts = newMessages(items).map(([, message]) => textOf(message));
      if (session !== undefined) await reportMessages(setup.guard, session, texts);
    }
    // A saved run cannot be loaded if this is undefined.
    return { tripwireTriggered: false, outputInfo: null };
  },
};

/** How far one call has come. */
interface Progress {
  call?: ToolCall;
  isPaused?: boolean;
  /** Before the pause. It is then for another agent's tool of this name. */
  hadYesForAll?: boolean;
  report?: Report;
  /** Whether `hasFailed` would be set by the tool's error. */
  isWatched?: boolean;
  hasFailed?: boolean;
}

/** The SDK knows a tool's parser and its MCP server by its `invoke`, so that stays as it is. */
class GuardedTool {
  readonly #agent: AnyAgent;
  readonly #tool: FunctionTool;
  /** By run, and then by the call's id. */
  readonly #progress = new WeakMap<RunContext, Map<string | undefined, Progress>>();

  constructor(agent: AnyAgent, tool: FunctionTool) {
    this.#agent = agent;
    this.#tool = tool;
  }

  copy(): FunctionTool {
    const { inputGuardrails = [], outputGuardrails = [] } = this.#tool;
    const hooks: Partial<FunctionTool> = {
      needsApproval: (context, input, callId) => this.#needsApproval(context, input, callId),
      // It comes last, so that a call which another guardrail rejects is not counted.
      inputGuardrails: [
        ...inputGuardrails,
        { type: "tool_input", name: "meld", run: (it) => this.#before(it) },
      ],
      outputGuardrails: [
        { type: "tool_output", name: "meld", run: (it) => this.#after(it) },
        ...outputGuardrails,
      ],
    };
    const { timeoutErrorFunction } = this.#tool;
    if (timeoutErrorFunction) {
      hooks.timeoutErrorFunction = (context, error, details) => {
        this.#calls(context).delete(details?.toolCall?.callId);
        return timeoutErrorFunction(context, error, details);
      };
    }
    const properties = {
      ...Object.getOwnPropertyDescriptors(this.#tool),
      ...Object.getOwnPropertyDescriptors(hooks),
    };
    return Object.create(Object.getPrototypeOf(this.#tool), properties);
  }

  /** This is the only hook that sees the arguments as the tool will, after the schema's defaults and transforms. */
  async #needsApproval(context: RunContext, input: string, callId?: string): Promise<boolean> {
    const call = this.#call(context, input);
    const isAskedByTool = await this.#tool.needsApproval(context, input, callId);
    const yes = this.#yes(context, callId);
    const refused = yes === "once" ? undefined : await call.check();
    const isPaused = refused ? call.approval !== undefined : isAskedByTool;
    this.#calls(context).set(callId, { call, isPaused, hadYesForAll: yes === "always" });
    return isPaused;
  }

  async #before({ context, toolCall }: ToolInputGuardrailData): Promise<ToolGuardrailFunctionOutput> {
    const { callId } = toolCall;
    const progress = this.#calls(context).get(callId) ?? {};
    const yes = this.#yes(context, callId);
    // A yes for all of a tool's calls answers only one for which the run has paused.
    const isApproved = yes === "once" || (yes === "always" && progress.isPaused && !progress.hadYesForAll);
    // With `preApprovalInputGuardrails` the SDK asks before the pause, and again after it.
    if (progress.isPaused && yes === undefined) {
      unjudged.set(context, (unjudged.get(context) ?? new Set()).add(callId));
      return ALLOW;
    }
    unjudged.get(context)?.delete(callId);
    this.#calls(context).delete(callId);

    const call = progress.call ?? this.#call(context, parsed(toolCall.arguments));
    const { approver } = setupOf(this.#agent).options;
    if (approver !== undefined && isApproved) {
      const refused = await call.approve(approver, (id) => id === (call.approval ?? id));
      if (refused) return rejection(refused.message);
    }
    try {
      const running: Progress = { report: await call.admit() };
      running.isWatched = onToolError(this.#tool.name, () => {
        running.hasFailed = true;
      });
      this.#calls(context).set(callId, running);
      return ALLOW;
    } catch (error) {
      if (error instanceof PolicyReject) return rejection(error.message);
      throw error;
    }
  }

  async #after({ context, toolCall, output }: ToolOutputGuardrailData): Promise<ToolGuardrailFunctionOutput> {
    const { report, isWatched, hasFailed } = this.#calls(context).get(toolCall.callId) ?? {};
    this.#calls(context).delete(toolCall.callId);
    // An `errorFunction` gives text, or else what the `outputSchema` asks for.
    const isText = typeof output === "string";
    const mayBeError = isWatched ? hasFailed : isText || Boolean(this.#tool.errorFunction);
    const isCaughtError = isText && CAUGHT_ERROR.test(output);
    // The SDK also drops an MCP result's `isError`. In all these cases the status stays unknown.
    if (report && !mayBeError && !isCaughtError && this.#agent.tools.includes(this.#tool)) {
      await reportResult(output, report);
    }
    return ALLOW;
  }

  #call(context: RunContext, args: unknown): ToolCall {
    const options = { session: sessionIn(context.context), framework: context };
    return new ToolCall(setupOf(this.#agent).guard, this.#tool.name, args, options);
  }

  /** `isToolApproved` will not do, since it does not find a tool that is in a namespace. */
  #yes(context: RunContext, callId = ""): "once" | "always" | undefined {
    const answers = Object.entries(context.toJSON().approvals)
      .filter(([fullName]) => `.${fullName}`.endsWith(`.${this.#tool.name}`))
      .map(([, answer]) => answer.approved);
    if (answers.some((ids) => Array.isArray(ids) && ids.includes(callId))) return "once";
    return answers.includes(true) ? "always" : undefined;
  }

  #calls(context: RunContext): Map<string | undefined, Progress> {
    const calls = this.#progress.get(context) ?? new Map();
    this.#progress.set(context, calls);
    return calls;
  }
}

/** The guard denies `undefined` as an argument. */
function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function rejection(message: string): ToolGuardrailFunctionOutput {
  return { behavior: { type: "rejectContent", message } };
}
