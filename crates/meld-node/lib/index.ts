// Decides what an AI agent may do, from rules written in MELD, and guards its tools.

export type { Call, CallOptions, Lookup } from "./call";
export type { Diagnostic } from "./errors";
export { ApprovalRequired, CompileError, LoadError, PolicyReject, UnavailableError } from "./errors";
export type { Answer, ConnectOptions, GuardOptions, WaitOptions } from "./guard";
export { Guard } from "./guard";
export type { Approval, Audience, Finding, Judgement, Outcome } from "./judgement";
export type { Arguments, EarlierCall, LoadOptions, Plan, Request, Status } from "./rules";
export { Rules } from "./rules";
export type { Decision, Explanation, Need, PlanVerdict, RuleCitation, Verdict } from "./verdict";
