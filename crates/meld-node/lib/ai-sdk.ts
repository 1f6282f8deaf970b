// The adapter for the Vercel AI SDK.

import { types } from "node:util";
import type {
  GenericToolApprovalFunction,
  ModelMessage,
  PrepareStepFunction,
  SingleToolApprovalFunction,
  Tool,
  ToolApprovalStatus,
  ToolExecutionOptions,
  ToolSet,
} from "ai" with { "resolution-mode": "import" };
import { refusal } from "./errors";
import type { Guard } from "./guard";
import { denial, type Judgement } from "./judgement";
import { isAsyncIterable, runReported, streamReported } from "./running";
import { type AdapterOptions, sessionIn, ToolCall, unguardable } from "./tool-call";
import { insideTool, newMessages, reportMessages, sessionOf, textOf } from "./user-messages";

export type { AdapterOptions };

type Context = Record<string, unknown>;
type ApproveOne = SingleToolApprovalFunction<unknown, unknown, Context>;
type ApproveAny = GenericToolApprovalFunction<ToolSet, Record<string, never>, Context>;
type Execute = (input: unknown, options: ToolExecutionOptions<unknown>) => unknown;

interface Settings {
  tools?: ToolSet;
  toolApproval?: ApproveAny | Record<string, ToolApprovalStatus | ApproveOne>;
  prepareStep?: PrepareStepFunction<ToolSet, Context>;
}

/** A call, as the SDK describes it when it asks whether to pause. */
interface Proposal {
  toolName: string;
  toolCallId: string;
  input: unknown;
  messages: ModelMessage[];
  runtimeContext: Context;
}

/** Where in which session each message has been reported. The SDK may prepare a step twice. */
const reported = new WeakMap<ModelMessage, Set<string>>();

/**
 * Guards all tools in the settings of `generateText`, `streamText` or a `ToolLoopAgent`. Their own `toolApproval` and
 * `prepareStep` still apply. The session is `runtimeContext.sessionId`, or else the guard's.
 */
export function withGuard<const T extends object>(
  settings: T,
  guard: Guard,
  options: AdapterOptions = {},
): T {
  return { ...settings, ...new Adapter(settings, guard, options).settings() };
}

class Adapter {
  readonly #own: Settings;
  readonly #guard: Guard;
  readonly #options: AdapterOptions;
  readonly #tools: Map<string, Tool>;
  /** `execute` is not given the runtime context, but it is given the same list of messages as `toolApproval`. */
  readonly #checked = new WeakMap<ModelMessage[], Map<Proposal, ToolCall>>();
  #hasPreparedStep = false;

  constructor(own: Settings, guard: Guard, options: AdapterOptions) {
    if (!own.tools) throw new TypeError("`withGuard` takes settings that have `tools`");
    this.#own = own;
    this.#guard = guard;
    this.#options = options;
    this.#tools = new Map(Object.entries(own.tools).filter(([name]) => !options.unguarded?.includes(name)));
  }

  settings(): Settings {
    const guarded = [...this.#tools].map(([name, tool]) => [name, this.#guarded(name, tool)]);
    return {
      tools: { ...this.#own.tools, ...Object.fromEntries(guarded) },
      toolApproval: this.#toolApproval(),
      prepareStep: async (step) => {
        this.#hasPreparedStep = true;
        const prepared = await this.#own.prepareStep?.(step);
        await this.#reportMessages(step.messages, prepared?.runtimeContext ?? step.runtimeContext);
        return prepared;
      },
    };
  }

  /** It has the same form as the application's own, since the SDK passes different things to each form. */
  #toolApproval(): Settings["toolApproval"] {
    const own = this.#own.toolApproval;
    if (typeof own === "function") {
      const approveAny: ApproveAny = async (asked) => {
        const status = await own(asked);
        const { toolName, toolCallId, input } = asked.toolCall;
        if (this.#options.unguarded?.includes(toolName)) return status;
        return await this.#check({ ...asked, toolName, toolCallId, input }, status);
      };
      return approveAny;
    }
    const given = new Map(Object.entries(own ?? {}));
    const approvals = [...this.#tools].map(([toolName, tool]): [string, ApproveOne] => {
      const setting = given.get(toolName) ?? needsApproval(tool);
      return [
        toolName,
        async (input, asked) => {
          const status = typeof setting === "function" ? await setting(input, asked) : setting;
          return await this.#check({ ...asked, toolName, input }, status);
        },
      ];
    });
    return { ...own, ...Object.fromEntries(approvals) };
  }

  async #check(proposal: Proposal, own: ToolApprovalStatus): Promise<ToolApprovalStatus> {
    if ((typeof own === "object" ? own.type : own) === "denied") return own;
    const { toolName, input, messages, runtimeContext } = proposal;
    const call = new ToolCall(this.#guard, toolName, input, {
      session: sessionIn(runtimeContext),
      framework: runtimeContext,
    });
    const { approver } = this.#options;
    const request = approvedRequest(proposal);
    if (!request && !this.#hasPreparedStep) {
      return { type: "denied", reason: replaced("prepareStep").message };
    }
    let refused: Judgement | undefined;
    if (request && approver !== undefined) {
      refused = await call.approve(approver, (id) => request.reason?.startsWith(heading(id)) ?? false);
    }
    refused ??= await call.check();
    if (!refused) {
      this.#checked.set(messages, (this.#checked.get(messages) ?? new Map()).set(proposal, call));
      return own;
    }
    // The SDK cannot pause again for a call that it resumes.
    if (call.approval === undefined || request) return { type: "denied", reason: refused.message };
    const reasons = refused.findings.flatMap((finding) => finding.because ?? []);
    return { type: "user-approval", reason: [heading(call.approval), ...reasons].join(" ") };
  }

  #guarded(name: string, tool: Tool): Tool {
    if (typeof tool.execute !== "function") throw unguardable(name);
    const execute = tool.execute.bind(tool) as Execute;
    const admit = (input: unknown, options: ToolExecutionOptions<unknown>) =>
      this.#take(name, input, options).admit();

    // The SDK must know at once whether a result comes in parts.
    async function* stream(input: unknown, options: ToolExecutionOptions<unknown>): AsyncGenerator<unknown> {
      const report = await admit(input, options);
      yield* streamReported(() => asTool(() => execute(input, options)), report);
    }
    const plain: Execute = async (input, options) => {
      const report = await admit(input, options);
      return await runReported(() => lastOf(asTool(() => execute(input, options))), report);
    };
    return { ...tool, execute: types.isGeneratorFunction(tool.execute) ? stream : plain } as Tool;
  }

  #take(name: string, input: unknown, { messages, toolCallId }: ToolExecutionOptions<unknown>): ToolCall {
    const checked = this.#checked.get(messages) ?? new Map<Proposal, ToolCall>();
    const found = [...checked].filter(
      ([it]) => it.toolName === name && it.toolCallId === toolCallId && it.input === input,
    );
    const sessions = new Set(found.map(([, call]) => call.attempt.call.session));
    if (sessions.size !== 1) throw refusal(replaced("toolApproval"));
    const [proposal, call] = found[0];
    checked.delete(proposal);
    return call;
  }

  async #reportMessages(messages: ModelMessage[], runtimeContext: Context): Promise<void> {
    if (this.#options.userMessages === false || insideTool.getStore()) return;
    const session = sessionOf(this.#guard, { session: sessionIn(runtimeContext), framework: runtimeContext });
    if (session === undefined) return;
    const texts: string[] = [];
    for (const [index, message] of newMessages(messages)) {
      const places = reported.get(message) ?? new Set();
      const place = `${index} ${session}`;
      if (!places.has(place)) texts.push(textOf(message));
      reported.set(message, places.add(place));
    }
    await reportMessages(this.#guard, session, texts);
  }
}

function replaced(setting: string): Judgement {
  return denial("invalid_request", `The \`${setting}\` that \`withGuard\` gives was not used.`);
}

/** A `toolApproval` takes the place of a tool's own `needsApproval`, which must still hold. */
function needsApproval({ needsApproval: own }: Tool): ApproveOne {
  return async (input, { toolCallId, messages, toolContext: context }) => {
    const isNeeded = typeof own === "function" ? await own(input, { toolCallId, messages, context }) : own;
    return isNeeded ? "user-approval" : undefined;
  };
}

/** Starts the reason of an approval request, which comes back with the answer, in whichever process. */
function heading(approval: string): string {
  return `Approval ${approval}.`;
}

/** The request for this call's approval, if the last message says yes to it. */
function approvedRequest({ messages, toolCallId }: Proposal): { reason?: string } | undefined {
  const last = messages.at(-1);
  if (last?.role !== "tool") return undefined;
  const approved = last.content.flatMap((part) =>
    part.type === "tool-approval-response" && part.approved ? [part.approvalId] : [],
  );
  return messages
    .flatMap((message) =>
      message.role === "assistant" && Array.isArray(message.content) ? message.content : [],
    )
    .filter((part) => part.type === "tool-approval-request")
    .find((part) => part.toolCallId === toolCallId && approved.includes(part.approvalId));
}

/** Runs a tool, and gives its results. A generator's body runs in the context of each `next`. */
async function* asTool(run: () => unknown): AsyncGenerator<unknown> {
  const result = insideTool.run(true, run);
  if (!isAsyncIterable(result)) {
    yield await result;
    return;
  }
  const parts = result[Symbol.asyncIterator]();
  const iterator = {
    next: () => insideTool.run(true, () => parts.next()),
    return: parts.return?.bind(parts),
  };
  yield* { [Symbol.asyncIterator]: () => iterator };
}

async function lastOf(parts: AsyncIterable<unknown>): Promise<unknown> {
  let last: unknown;
  for await (const part of parts) last = part;
  return last;
}
