// The guard in front of an agent's tools.

import { setTimeout } from "node:timers/promises";
import { Backend } from "./backend";
import {
  type Attempt,
  attemptOf,
  type CallerOptions,
  type CallOptions,
  fetcher,
  type Lookup,
  requestOf,
} from "./call";
import { refusal, translating, warn } from "./errors";
import { write } from "./json";
import { type Approval, type Audience, denial, Judgement, type WordedJudgement } from "./judgement";
import { addon } from "./native";
import { type Arguments, Rules, type Status } from "./rules";
import { type Report, runReported } from "./running";

const POLL_PERIOD_MS = 200;

interface CommonOptions extends CallerOptions {
  /** Who reads refusals. By default a `developer`. */
  audience?: Audience;
}

export interface GuardOptions extends CommonOptions {
  /** A folder or a `postgres://` URL. By default it is `.meld` beside the rules. */
  store?: string;
  /** A function for each table that the rules look records up in. */
  lookups?: Readonly<Record<string, Lookup>>;
}

export interface ConnectOptions extends CommonOptions {
  /** For each request to the service. By default 10 seconds. */
  timeoutMs?: number;
}

export interface Answer {
  /** Who answers. Only a service with tokens knows that without being told. */
  by?: string;
  because?: string;
}

export interface WaitOptions {
  /** By default it waits until the approval is answered or has expired. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

type StoredApproval = Approval & { request: { args?: Arguments } };

const OPTIONS = ["agent", "roles", "context", "session", "audience"];

/** Judges one agent's calls, carries out the checks, and records each outcome. It never blocks the event loop. */
export class Guard {
  readonly #backend: Backend;
  readonly #options: GuardOptions;

  /** A guard in this process. */
  constructor(rules: Rules, options: GuardOptions);
  /** @internal */
  constructor(service: Backend, options: ConnectOptions);
  constructor(source: Rules | Backend, options: GuardOptions) {
    this.#options = { ...options };
    if (source instanceof Backend) {
      checkOptions(options, [...OPTIONS, "timeoutMs"]);
      this.#backend = source;
      return;
    }
    if (!(source instanceof Rules)) throw new TypeError("a guard needs rules, as `Rules.load` gives them");
    checkOptions(options, [...OPTIONS, "store", "lookups"]);
    this.#backend = new Backend(translating(() => addon.Gate.open(source.native, options.store)));
    const notice = source.native.guardNotice();
    if (notice) warn(notice);
  }

  /** The guard of `meldc serve`. Nothing is sent yet. While the service cannot be reached, every call is denied. */
  static connect(url: string | URL, token: string | undefined, options: ConnectOptions): Guard {
    const timeoutMs = options.timeoutMs ?? 10_000;
    if (!(timeoutMs >= 1 && timeoutMs < 2 ** 32))
      throw new RangeError("`timeoutMs` must be positive and finite");
    const gate = translating(() => addon.Gate.connect(String(url), token, timeoutMs));
    return new Guard(new Backend(gate), options);
  }

  /** An allowed call counts against its limits. In a session its status is `unknown` until it is reported. */
  judge(action: string, args: Arguments = [], options: CallOptions = {}): Promise<Judgement> {
    return this.submit(this.attempt(action, args, options), { isDryRun: false });
  }

  /** Says what `judge` would answer. Nothing is counted, held or recorded. */
  dryRun(action: string, args: Arguments = [], options: CallOptions = {}): Promise<Judgement> {
    return this.submit(this.attempt(action, args, options), { isDryRun: true });
  }

  /** Says how a call in a session ended, once. `call` is its judgement or its record. */
  async report(call: Judgement | number, status: Status, result?: unknown): Promise<void> {
    const record = typeof call === "number" ? call : call.record;
    if (record === undefined || !Number.isSafeInteger(record)) {
      throw new RangeError("a call without a record has not run");
    }
    const isRead = result !== undefined && this.#backend.gate.mayReadResults();
    const json = isRead ? write(result) : undefined;
    await this.#backend.run((gate) => gate.report(record, status, json));
  }

  /** Adds what the host saw to the session's history, as in `event("userSays", { text })`. */
  async event(
    action: string,
    args: Arguments = [],
    options: Omit<CallOptions, "context"> = {},
  ): Promise<void> {
    const { call, problem } = this.attempt(action, args, options);
    const event = problem ? { problem } : write({ agent: call.agent, action, args, session: call.session });
    await this.#backend.run((gate) => gate.event(event));
  }

  /**
   * Guards a function whose first parameter holds the arguments. A call that is not allowed throws `PolicyReject`.
   * Further parameters are passed on, and the rules do not see them.
   */
  tool<Parameters extends [args?: Arguments, ...rest: unknown[]], Result>(
    action: string,
    run: (...parameters: Parameters) => Result,
  ): (...parameters: Parameters) => Promise<Awaited<Result>> {
    return async (...parameters): Promise<Awaited<Result>> => {
      const attempt = this.attempt(action, parameters[0] === undefined ? [] : parameters[0], {});
      const report = await this.admit(attempt, await this.submit(attempt, { isDryRun: false }));
      return await runReported(() => run(...parameters), report);
    };
  }

  /** The calls that wait for an answer, the oldest first. They are those of all agents in the store. */
  async approvals(): Promise<Approval[]> {
    return (await this.#backend.run<StoredApproval[]>((gate) => gate.approvals())).map(approvalOf);
  }

  /** One held call, in any state. */
  async approval(id: string): Promise<Approval> {
    return approvalOf(await this.#backend.run((gate) => gate.approval(id)));
  }

  /** Lets a held call pass once, when it is made again. */
  async approve(id: string, { by, because }: Answer = {}): Promise<Approval> {
    return approvalOf(await this.#backend.run((gate) => gate.answer(id, true, by, because)));
  }

  /** Refuses a held call, or takes back an approval that has not been used. */
  async deny(id: string, { by, because }: Answer = {}): Promise<Approval> {
    return approvalOf(await this.#backend.run((gate) => gate.answer(id, false, by, because)));
  }

  /** Gives a held call once it is no longer pending, or else as it is after `timeoutMs`. */
  async wait(id: string, { timeoutMs = Infinity, signal }: WaitOptions = {}): Promise<Approval> {
    // It asks again and again, since a request that stayed open would take up a thread.
    const deadline = performance.now() + timeoutMs;
    for (;;) {
      const approval = await this.approval(id);
      const timeLeft = deadline - performance.now();
      if (approval.state !== "pending" || !(timeLeft > 0)) return approval;
      await setTimeout(Math.min(POLL_PERIOD_MS, timeLeft), undefined, { signal });
    }
  }

  /** @internal */
  attempt(action: string, args: Arguments, options: CallOptions): Attempt {
    return attemptOf(this.#options, action, args, options);
  }

  /** @internal Whatever fails denies. */
  async submit(attempt: Attempt, { isDryRun }: { isDryRun: boolean }): Promise<Judgement> {
    const { lookups = {}, audience = "developer" } = this.#options;
    const { agent, action } = attempt.call;
    try {
      const request = await requestOf(this.#options, attempt);
      const tables = Object.keys(lookups);
      const fetch = tables.length > 0 ? fetcher(lookups, attempt.call) : undefined;
      const judging = { agent, action, tables, isDryRun };
      const worded = await this.#backend.run<WordedJudgement>((gate) => gate.judge(request, judging, fetch));
      return new Judgement(worded, audience);
    } catch (error) {
      warn("a call could not be judged", error);
      return denial("invalid_request", "It could not be judged.");
    }
  }

  /** @internal Throws unless the tool may run now. Gives the way to say how it ended. */
  async admit({ call, args }: Attempt, judgement: Judgement): Promise<Report> {
    if (!judgement.allowed) throw refusal(judgement);
    const report: Report = async (status, result) => {
      if (call.session === undefined) return;
      // The tool has run, and its caller must still get what it gave.
      await this.report(judgement, status, result).catch((error) => {
        warn(`the status of \`${call.action}\` stays unknown`, error);
      });
    };
    if (write(call.args) !== args) {
      await report("failed");
      throw refusal(denial("invalid_request", "Its arguments changed while it was judged."));
    }
    return report;
  }
}

/** A misspelt option could leave out the context or the role that a prohibition depends on. */
function checkOptions(options: GuardOptions, known: string[]): void {
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown) throw new TypeError(`this guard has no option \`${unknown}\`; it has ${known.join(", ")}`);
  if (typeof options.agent !== "string") throw new TypeError("`agent` must say who makes the calls");
  if (![undefined, "developer", "customer"].includes(options.audience)) {
    throw new TypeError("`audience` must be `developer` or `customer`");
  }
}

function approvalOf(stored: StoredApproval): Approval {
  const { id, state, agent, session, action, findings, held, expires } = stored;
  const answer = { by: stored.by ?? undefined, because: stored.because ?? undefined };
  return {
    id,
    state,
    agent,
    session,
    action,
    args: stored.request.args ?? [],
    findings,
    held,
    expires,
    ...answer,
  };
}
