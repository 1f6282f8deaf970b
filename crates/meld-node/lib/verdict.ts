// What the rules say, without the guard.

import { type Json, read } from "./json";
import { addon, type NativeRules } from "./native";

export type Decision = "PERMITTED" | "FORBIDDEN" | "UNDECIDABLE";

/** A rule, by its place. */
export interface RuleCitation {
  file: string;
  line: number;
  modality: "permitted" | "obligatory" | "forbidden";
  code: string | null;
  id?: string;
  because?: string;
}

/** A record that the rules asked for, and were not given. */
export interface Need {
  table: string;
  key: string;
}

/** A verdict with its grounds, as `meldc decide --json` writes it. */
export interface Explanation {
  decision: Decision;
  reason: string;
  obligatory: boolean;
  layer: string | null;
  winning: RuleCitation[];
  defeated: RuleCitation[];
  conflicting?: RuleCitation[];
  doubts?: { value: string; problem: string; norm: RuleCitation | null }[];
  checks?: { file: string; line: number; layer: string; check: string; because?: string }[];
  evidence?: { file: string; line: number; found: string }[];
  needs?: Need[];
  /** Why the request is invalid. */
  error?: string;
}

/** What the rules say of a plan. */
export interface PlanVerdict {
  permitted: boolean;
  decision: Decision;
  steps: Explanation[];
  violations: {
    step: number | null;
    file: string | null;
    line: number | null;
    constraint: string | null;
    message: string;
  }[];
}

const DECISIONS: Decision[] = ["UNDECIDABLE", "FORBIDDEN", "PERMITTED"];
const REASONS = addon.reasons();
const INVALID_REQUEST = REASONS.indexOf("invalid_request") << 3;

/** Like every object it is truthy, so test `permitted`. An explanation costs nothing until it is asked for. */
export class Verdict {
  /** Whether the verdict is PERMITTED. */
  readonly permitted: boolean;
  readonly decision: Decision;
  /** Such as `specificity` or `closed_world`. */
  readonly reason: string;
  readonly obligatory: boolean;
  readonly #rules: NativeRules;
  readonly #request: Json;

  /** @internal */
  constructor(rules: NativeRules, request: Json) {
    // `Rules::decide` in ../src/rules.rs lays out the bits.
    const bits = typeof request === "string" ? rules.decide(request) : INVALID_REQUEST;
    this.decision = DECISIONS[bits & 3];
    this.permitted = this.decision === "PERMITTED";
    this.obligatory = (bits & 4) !== 0;
    this.reason = REASONS[bits >> 3];
    this.#rules = rules;
    this.#request = request;
  }

  /** The records that the rules asked for, and were not given. */
  get needs(): Need[] {
    return this.toJSON().needs ?? [];
  }

  /** The explanation in words. */
  explain(): string {
    return this.#rules.explain(this.#request);
  }

  /** The explanation as data. */
  toJSON(): Explanation {
    return read(this.#rules.explainAsJson(this.#request));
  }

  toString(): string {
    return `${this.decision} (${this.reason})`;
  }
}
