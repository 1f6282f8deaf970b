// The addon, whose source is in ../src.

import type { Json } from "./json";
import { builtFile } from "./platform";

export interface NativeRules {
  toBytes(): Uint8Array;
  digest(): string;
  warnings(): string[];
  guardNotice(): string | null;
  decide(request: string): number;
  explain(request: Json): string;
  explainAsJson(request: Json): string;
  decidePlan(plan: Json): string;
}

export interface Judging {
  agent: string;
  action: string;
  tables: string[];
  isDryRun: boolean;
}

export interface Reply {
  give(record: Json): void;
  fail(cause: string): void;
}

export type Fetch = (table: string, key: string, reply: Reply) => void;

export interface Gate {
  judge(request: Json, judging: Judging, fetch?: Fetch): Promise<string>;
  mayReadResults(): boolean;
  report(record: number, status: string, result?: Json): Promise<string>;
  event(event: Json): Promise<string>;
  approvals(): Promise<string>;
  approval(id: string): Promise<string>;
  answer(id: string, isApproved: boolean, by?: string, because?: string): Promise<string>;
}

interface Addon {
  limits(): [bytes: number, depth: number];
  reasons(): string[];
  Rules: {
    load(paths: readonly string[], trust: readonly string[]): NativeRules;
    fromText(text: string, name: string): NativeRules;
    fromBytes(bundle: Uint8Array, trust: readonly string[]): NativeRules;
  };
  Gate: {
    open(rules: NativeRules, store?: string): Gate;
    connect(url: string, token: string | undefined, timeoutMs: number): Gate;
  };
}

export const addon: Addon = require(builtFile("meld.node"));
