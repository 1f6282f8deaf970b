// One tool call under a framework, which asks first whether to pause, and later runs the tool.

import type { Attempt, CallOptions } from "./call";
import { warn } from "./errors";
import type { Guard } from "./guard";
import { isPlain, read } from "./json";
import { denial, type Judgement } from "./judgement";
import type { Report } from "./running";
import { catchUp } from "./user-messages";

export interface AdapterOptions {
  /**
   * With this, a yes that is given through the framework answers the guard's approval, in this name. Without it, the
   * call runs only if someone has also approved it in the guard.
   */
  approver?: string;
  /** Tools that are left unguarded. A tool that the adapter cannot stop must be named here. */
  unguarded?: readonly string[];
  /** Set it to false if the prompts do not come from the user. */
  userMessages?: boolean;
}

/** @internal */
export function unguardable(name: string): TypeError {
  return new TypeError(
    `MELD cannot stop the tool \`${name}\`, which does not run as a function here; ` +
      `to use it all the same, pass \`unguarded: [${JSON.stringify(name)}]\``,
  );
}

/** @internal Neither framework shows its tools a conversation's id, so it comes in the run's own context. */
export function sessionIn(context: unknown): string | undefined {
  const id = (context as { sessionId?: string | number } | undefined)?.sessionId;
  return typeof id === "number" ? String(id) : id;
}

/** A result as the rules read it, and as the MCP proxy does: text is read as JSON if it is a map or a list. */
function resultOf(output: unknown): unknown {
  if (isPlain(output) && Array.isArray(output.content)) {
    if (isPlain(output.structuredContent)) return output.structuredContent;
    const { content, isError, _meta, ...more } = output;
    const isText = content.every((block) => block?.type === "text" && typeof block.text === "string");
    if (isText && content.length > 0 && Object.keys(more).length === 0) {
      return resultOf(content.map((block) => block.text).join("\n"));
    }
  }
  if (typeof output !== "string" || !/^\s*[[{]/.test(output)) return output;
  try {
    return read(output);
  } catch {
    return output;
  }
}

/** @internal */
export class ToolCall {
  readonly #guard: Guard;
  readonly attempt: Attempt;
  /** What `check` was told for real. An allowed call has been counted, and must not be counted again. */
  #judgement: Judgement | undefined;

  constructor(guard: Guard, action: string, args: unknown, options: CallOptions) {
    this.#guard = guard;
    const isMapOrList = typeof args === "object" && args !== null;
    this.attempt = guard.attempt(action, isMapOrList ? args : [args], options);
  }

  /**
   * Gives the refusal, if there is one. A call that would be allowed is not judged until it runs, since the framework
   * may yet drop it. Any other is judged now, which records the denial or asks for the approval.
   */
  async check(): Promise<Judgement | undefined> {
    if ((await this.#submit({ isDryRun: true })).allowed) return undefined;
    this.#judgement = await this.#submit({ isDryRun: false });
    return this.#judgement.allowed ? undefined : this.#judgement;
  }

  /** The approval for which `check` made the framework pause. */
  get approval(): string | undefined {
    return this.#judgement?.outcome === "hold" ? this.#judgement.approval : undefined;
  }

  /**
   * Passes on a yes, if the call still waits for the approval that the person saw. Otherwise it gives a refusal, and
   * asks for no new approval, which the same yes could answer when it is sent again.
   */
  async approve(by: string, wasShown: (id: string) => boolean): Promise<Judgement | undefined> {
    const { outcome, approval } = await this.#submit({ isDryRun: true });
    if (outcome !== "hold") return undefined;
    if (approval === undefined || !wasShown(approval)) {
      return denial("refused", "Its approval is no longer open. If it is still wanted, make the call again.");
    }
    await this.#guard.approve(approval, { by }).catch((error) => {
      warn(`approval ${approval} could not be answered`, error);
    });
    return undefined;
  }

  /** Throws `PolicyReject` unless the tool may run now. */
  async admit(): Promise<Report> {
    const earlier = this.#judgement?.outcome === "hold" ? undefined : this.#judgement;
    this.#judgement = undefined;
    const report = await this.#guard.admit(
      this.attempt,
      earlier ?? (await this.#submit({ isDryRun: false })),
    );
    return (status, result) => report(status, resultOf(result));
  }

  async #submit(mode: { isDryRun: boolean }): Promise<Judgement> {
    const { session } = this.attempt.call;
    if (session !== undefined && !(await catchUp(this.#guard, session))) {
      return denial("store", "The conversation cannot be recorded right now. Try again later.");
    }
    return await this.#guard.submit(this.attempt, mode);
  }
}
