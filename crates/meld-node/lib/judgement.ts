// What the guard answers.

import type { Arguments } from "./rules";

export type Outcome = "allow" | "hold" | "deny";

/** Who reads a refusal. For a `customer` it names no file and no command. */
export type Audience = "developer" | "customer";

/** One ground for an outcome. */
export interface Finding {
  /** Such as `forbidden`, `invalid_request`, `store`, or the name of a check. */
  cause: string;
  message: string;
  /** The rule behind it, as `FILE:LINE`. */
  rule?: string;
  because?: string;
  /** The earlier calls and records that the rule read. */
  evidence?: string[];
  help?: string;
  /** In how many seconds a limit will have room for the call. */
  retry_after?: number;
}

/** A call that was held for a person. */
export interface Approval {
  id: string;
  state: "pending" | "approved" | "denied" | "used" | "expired";
  agent: string;
  session?: string;
  action: string;
  /** With secrets masked. */
  args: Arguments;
  /** Why it was held. */
  findings: Finding[];
  /** When it was first held, in RFC 3339. */
  held: string;
  /** When the wait, or else the answer, ends. */
  expires: string;
  /** Who answered. */
  by?: string;
  because?: string;
}

/** @internal */
export interface WordedJudgement {
  outcome: Outcome;
  findings: Finding[];
  approval?: string | null;
  link?: string;
  record?: number | null;
  dry_run?: boolean;
  for_developers: string;
  for_customers: string;
}

/** An outcome and its grounds. Like every object it is truthy, so test `allowed`. */
export class Judgement {
  /** Whether the call may run. After a dry run, whether it would. */
  readonly allowed: boolean;
  readonly outcome: Outcome;
  /** Tells the model why, and what to do instead. */
  readonly message: string;
  readonly findings: readonly Finding[];
  /** The id of the approval that the call waits for, has used or was refused. */
  readonly approval: string | undefined;
  /** The address of a held call on the approvers' page, if a service serves one. */
  readonly link: string | undefined;
  /** The number of the audit record. There is none in a dry run, or if the store failed. */
  readonly record: number | undefined;
  readonly dryRun: boolean;
  readonly #forCustomers: string;

  /** @internal */
  constructor(worded: WordedJudgement, audience: Audience) {
    this.allowed = worded.outcome === "allow";
    this.outcome = worded.outcome;
    this.message = audience === "customer" ? worded.for_customers : worded.for_developers;
    this.findings = worded.findings;
    this.approval = worded.approval ?? undefined;
    this.link = worded.link;
    this.record = worded.record ?? undefined;
    this.dryRun = worded.dry_run ?? false;
    this.#forCustomers = worded.for_customers;
  }

  /** The message in words that a model may pass on to a customer. */
  forCustomers(): string {
    return this.#forCustomers;
  }

  toString(): string {
    return this.message;
  }
}

/** @internal A denial that this package makes by itself, in words that suit any audience. */
export function denial(cause: string, reason: string): Judgement {
  const text = `This call has not run. ${reason}`;
  const findings = [{ cause, message: reason }];
  return new Judgement({ outcome: "deny", findings, for_developers: text, for_customers: text }, "developer");
}
