// Loading rules, and asking them.

import { translating, warn } from "./errors";
import { read, write } from "./json";
import { addon, type NativeRules } from "./native";
import { type PlanVerdict, Verdict } from "./verdict";

/** A list of arguments by position, or an object with them by name. */
export type Arguments = object;

/** How a call ended. After a timeout or a lost connection that is `unknown`. */
export type Status = "ok" | "failed" | "unknown";

export interface EarlierCall {
  agent: string;
  action: string;
  args?: Arguments;
  result?: unknown;
  status?: Status;
  time?: string | Date;
}

export interface Request {
  agent: string;
  action: string;
  args?: Arguments;
  roles?: readonly string[];
  context?: object;
  time?: string | Date;
  session?: string;
  /** The oldest call first. */
  history?: readonly EarlierCall[];
  /** Records by table and key. Null says that there is none. */
  lookups?: Record<string, Record<string, unknown>>;
}

export interface Plan {
  steps: readonly (Request & { duration_s?: number; pre_state?: object; post_state?: object })[];
  initial_state?: object;
}

export interface LoadOptions {
  /** Files with public keys. If there are any, only a bundle that one of them signed is loaded. */
  trust?: readonly string[];
}

/** Compiled rules. They never change: to take up an edit, load them again. */
export class Rules {
  /** @internal */
  readonly native: NativeRules;

  private constructor(load: () => NativeRules) {
    this.native = translating(load);
    for (const warning of this.native.warnings()) warn(warning);
  }

  /** Reads rule files, folders, a `meld.toml` or a bundle. */
  static load(paths: string | readonly string[], { trust = [] }: LoadOptions = {}): Rules {
    return new Rules(() => addon.Rules.load([paths].flat(), trust));
  }

  /** Compiles the text of one file, which diagnostics call `name`. */
  static fromText(text: string, name = "rules.meld"): Rules {
    return new Rules(() => addon.Rules.fromText(text, name));
  }

  /** Opens a bundle. */
  static fromBytes(bundle: Uint8Array, { trust = [] }: LoadOptions = {}): Rules {
    return new Rules(() => addon.Rules.fromBytes(bundle, trust));
  }

  /** The bundle. */
  toBytes(): Uint8Array {
    return this.native.toBytes();
  }

  /** Names these rules in the audit trail. */
  get digest(): string {
    return this.native.digest();
  }

  /** A request that cannot be read is UNDECIDABLE. */
  decide(request: Request): Verdict {
    return new Verdict(this.native, write(request));
  }

  /** A plan that cannot be read throws a `RangeError`. */
  decidePlan(plan: Plan): PlanVerdict {
    const verdict: PlanVerdict = read(translating(() => this.native.decidePlan(write(plan))));
    return { ...verdict, permitted: verdict.decision === "PERMITTED" };
  }
}
