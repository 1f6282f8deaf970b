// Where the package keeps what was built for this system.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

export function builtFile(name: string): string {
  const root = join(__dirname, "..", "native");
  const target = `${process.platform}-${process.arch}`;
  if (!existsSync(join(root, target))) {
    throw new Error(
      `this copy of meld-rules is built for ${readdirSync(root).join(", ")}, and not for ${target}`,
    );
  }
  return join(root, target, name);
}
