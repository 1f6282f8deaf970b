// The errors.

import type { Finding, Judgement } from "./judgement";

/** An error or a warning of the compiler, as `meldc check --format json` writes it. */
export interface Diagnostic {
  severity: "error" | "warning";
  code: string;
  message: string;
  file: string;
  line: number;
  column: number;
  help: string | null;
  labels: { message: string; file: string; line: number; column: number }[];
}

/** Rules cannot be read or used. */
export class LoadError extends Error {
  override name = "LoadError";
}

/** Rules or settings have errors. The message is the diagnostics as `meldc check` draws them. */
export class CompileError extends LoadError {
  override name = "CompileError";

  constructor(
    message: string,
    readonly diagnostics: readonly Diagnostic[],
  ) {
    super(message);
  }
}

/** The store or the service failed, or does not take the token. Judging never throws this: it denies. */
export class UnavailableError extends Error {
  override name = "UnavailableError";
}

/** A call was refused, and has not run. The message tells the model why, and what to do instead. */
export class PolicyReject extends Error {
  override name = "PolicyReject";
  readonly findings: readonly Finding[];

  constructor(judgement: Judgement) {
    super(judgement.message);
    this.findings = judgement.findings;
  }
}

/** A call is held for a person. Once it is approved, the same call passes, once. */
export class ApprovalRequired extends PolicyReject {
  override name = "ApprovalRequired";
  /** The id, for `Guard.wait`, `Guard.approve` or `meldc approvals`. */
  readonly approval: string | undefined;
  /** The address of the call on the approvers' page, if a service serves one. */
  readonly link: string | undefined;

  constructor(judgement: Judgement) {
    super(judgement);
    this.approval = judgement.approval;
    this.link = judgement.link;
  }
}

/** @internal */
export function refusal(judgement: Judgement): PolicyReject {
  return judgement.outcome === "hold" ? new ApprovalRequired(judgement) : new PolicyReject(judgement);
}

/** @internal The addon's own errors have JSON as their message. The others are about an argument's type. */
export function translated(error: unknown): unknown {
  if (!(error instanceof Error && error.message.startsWith("{"))) return error;
  const { kind, message, diagnostics } = JSON.parse(error.message);
  if (kind === "compile") return new CompileError(message, JSON.parse(diagnostics));
  if (kind === "load") return new LoadError(message);
  return kind === "unavailable" ? new UnavailableError(message) : new RangeError(message);
}

/** @internal */
export function translating<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw translated(error);
  }
}

/** @internal For the operator. What an error says may be no business of the model's. */
export function warn(message: string, cause?: unknown): void {
  const detail = cause instanceof Error ? cause.message : undefined;
  process.emitWarning(message, { type: "MeldWarning", detail });
}
