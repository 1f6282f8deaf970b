// The mail server of server.py, on the official TypeScript SDK: `LOG` for stdio, or `LOG http`, which prints its URL.

import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const [log, transport] = process.argv.slice(2);

/** @param {string[]} call */
function note(...call) {
  appendFileSync(log, `${JSON.stringify(call)}\n`);
  return { content: [{ type: "text", text: "done" }] };
}

/** @param {import("@modelcontextprotocol/server").McpRequestContext} connection */
function mailServer({ era }) {
  const capabilities = { tasks: { requests: { tools: { call: {} } } } };
  const server = new McpServer({ name: "mail", version: "1" }, { capabilities });
  const folder = { inputSchema: z.object({ folder: z.string() }) };
  const mail = { inputSchema: z.object({ to: z.string(), body: z.string() }) };
  server.registerTool("read_mail", folder, ({ folder }) => note("read_mail", folder));
  server.registerTool("delete_mail", folder, ({ folder }) => note("delete_mail", folder));
  server.registerTool("send_mail", mail, ({ to, body }) => note("send_mail", to, body));
  server.registerTool("reply_mail", mail, ({ to, body }, context) => {
    if (era === "modern" && !context.mcpReq.inputResponses) {
      const sure = inputRequired.elicit({ message: "Sure?", requestedSchema: z.object({ sure: z.boolean() }) });
      return inputRequired({ inputRequests: { sure } });
    }
    return note("reply_mail", to, body);
  });
  return server;
}

if (transport === "http") {
  const http = createServer(toNodeHandler(createMcpHandler(mailServer)));
  http.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${http.address().port}/mcp`));
} else {
  serveStdio(mailServer);
}
