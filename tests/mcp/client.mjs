// Takes a client of the official TypeScript SDK through the starter policy, and prints the protocol's revision.
// Its arguments are `v1`, `legacy` or `auto`, and then a URL or a command. It runs in the policy's folder.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";

const [kind, command, ...args] = process.argv.slice(2);
const info = { name: "test", version: "1" };
const isHttp = command.startsWith("http://");

async function firstVersion() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
  return { client: new Client(info), StdioClientTransport, StreamableHTTPClientTransport };
}

async function secondVersion() {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const client = new Client(info, { versionNegotiation: { mode: kind }, capabilities: { elicitation: { form: {} } } });
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { sure: true } }));
  return { client, StdioClientTransport, StreamableHTTPClientTransport };
}

const { client, ...sdk } = await (kind === "v1" ? firstVersion() : secondVersion());
const transport = isHttp
  ? new sdk.StreamableHTTPClientTransport(new URL(command))
  : new sdk.StdioClientTransport({ command, args });
let version;
const setVersion = transport.setProtocolVersion?.bind(transport);
transport.setProtocolVersion = (negotiated) => {
  version = negotiated;
  setVersion?.(negotiated);
};
await client.connect(transport);
const errors = [];
client.onerror = (error) => errors.push(error);

/**
 * @param {string} said
 * @param {string} name
 * @param {Record<string, string>} values
 */
async function expect(said, name, values) {
  const result = await client.callTool({ name, arguments: values });
  assert.ok(result.content[0].text.includes(said), result.content[0].text);
  assert.equal(result.isError ?? false, said !== "done");
}

/** @param {string[]} words */
function meldc(...words) {
  return execFileSync(process.env.MELDC, words, { encoding: "utf8" }).trim();
}

assert.equal((await client.listTools()).tools.length, 4);
await expect("done", "read_mail", { folder: "inbox" });
await expect("Ask the HR team.", "read_mail", { folder: "HR" });
await expect("Agents do not delete.", "delete_mail", { folder: "inbox" });
for (const tool of ["send_mail", "reply_mail"]) {
  const mail = { to: "lee@example.org", body: "Yes." };
  await expect("holding", tool, mail);
  meldc("approvals", "approve", JSON.parse(meldc("approvals", "list", "--format", "json").split("\n").at(-1)).id);
  await expect("holding", tool, { ...mail, body: "Yes!" });
  await expect("done", tool, mail);
  await expect("holding", tool, mail);
}

if (kind === "v1") {
  const call = { name: "delete_mail", arguments: { folder: "inbox" } };
  const stream = client.experimental.tasks.callToolStream(call, undefined, { task: { ttl: 60_000 } });
  assert.match((await stream.next()).value.error.message, /Agents do not delete\./);
}
assert.deepEqual(errors, []);

if (!isHttp) {
  // The SDK drops any message that breaks its schema, and so it would an error with a null id.
  const answer = new Promise((resolve, reject) => Object.assign(transport, { onmessage: resolve, onerror: reject }));
  await transport.send({ jsonrpc: "2.0", method: 7 });
  assert.equal((await answer).error.code, -32600);
}
console.log(version);
await client.close();
