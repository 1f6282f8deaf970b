// `.ci/node.sh` checks this as ESM and as CommonJS, with the package's own declarations checked too.

import { type Call, Guard, type Judgement, PolicyReject, Rules } from "meld-rules";

interface Refund {
  order: string;
  amount: number;
}

const rules = Rules.load("rules");
const guard = new Guard(rules, {
  agent: "bot",
  lookups: { orders: async (key: string, call: Call) => [key, call.agent] },
});
const refund = guard.tool("refund", ({ amount }: Refund) => amount);

export const permitted: boolean = rules.decide({ agent: "bot", action: "greet" }).permitted;
export const judged: Promise<Judgement> = guard.judge("refund", { order: "W1" });
export const paid: Promise<number> = refund({ order: "W1", amount: 5 });
export const greeted: Promise<string> = guard.tool("greet", () => "hello")();
export const isRefusal = (error: unknown): boolean => error instanceof PolicyReject;

// @ts-expect-error: the arguments keep their type
refund({ order: "W1" });
// @ts-expect-error: there is no such option
new Guard(rules, { agent: "bot", role: "clerk" });
// @ts-expect-error: a service cannot call a function here
Guard.connect("http://127.0.0.1:6353", undefined, { agent: "bot", lookups: {} });
// @ts-expect-error: it is not public
rules.native;
