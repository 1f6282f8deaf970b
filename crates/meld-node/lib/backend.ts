// The addon's guard, with a bound on the threads that it starts.

import { translated } from "./errors";
import { read } from "./json";
import type { Gate } from "./native";

const MAX_THREADS = 64;

export class Backend {
  #running = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(readonly gate: Gate) {}

  /** `work` calls one method of the gate, which runs on a thread of its own. */
  async run<T>(work: (gate: Gate) => Promise<string>): Promise<T> {
    if (this.#running < MAX_THREADS) this.#running++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return read(await work(this.gate));
    } catch (error) {
      throw translated(error);
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#running--;
    }
  }
}
