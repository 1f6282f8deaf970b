// Puts each of opencode's tool calls to MELD. `meldc init opencode` writes this file anew, so do not edit it.
import { execFile } from "node:child_process";

const HOOK = "";
const TIMEOUT_MS = 60_000;

/** Gives the hook's answer. Any failure is an error, and an error before a tool keeps it from running. */
function send(cwd, event) {
  return new Promise((resolve, reject) => {
    const hook = execFile("/bin/sh", ["-c", HOOK], { cwd, timeout: TIMEOUT_MS }, (error, output, complaint) =>
      error ? reject(new Error(complaint.trim() || `MELD's hook failed: ${error.message}`)) : resolve(output),
    );
    // A hook that ends without reading has its own story to tell.
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify({ ...event, cwd }));
  }).then(JSON.parse);
}

export const Meld = async ({ client, directory }) => {
  const agents = new Map();
  const roots = new Map();
  let settings = {};

  /** A subagent has a session of its own, but shares the history and the mode of the one that started it. */
  async function rootOf(id) {
    if (!roots.has(id)) {
      const { data } = await client.session.get({ path: { id }, throwOnError: true });
      roots.set(id, data.parentID ? await rootOf(data.parentID) : id);
    }
    return roots.get(id);
  }

  /** opencode joins the names of a server and its tool with `_`. */
  function mcpContext(tool) {
    const prefix = (server) => `${server.replace(/[^\w-]/g, "_")}_`;
    const servers = Object.keys(settings.mcp ?? {}).filter((server) => tool.startsWith(prefix(server)));
    const [server] = servers.sort((one, other) => other.length - one.length);
    if (server === undefined || tool === "apply_patch") return undefined;
    return { server_name: server, tool_name: tool.slice(prefix(server).length) };
  }

  async function describe({ tool, sessionID, callID }, args) {
    const root = await rootOf(sessionID);
    return {
      session_id: root,
      permission_mode: agents.get(root) === "plan" ? "plan" : "default",
      agent_type: root === sessionID ? undefined : agents.get(sessionID),
      tool_use_id: callID,
      tool_name: tool,
      mcp_context: mcpContext(tool),
      tool_input: args ?? {},
    };
  }

  return {
    config: async (config) => {
      settings = config;
    },
    "chat.params": async ({ sessionID, agent }) => {
      // The agents that write titles and summaries run beside the one that calls tools.
      if (!["title", "summary", "compaction"].includes(agent)) agents.set(sessionID, agent);
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      if (typed.length === 0 || (await rootOf(sessionID)) !== sessionID) return;
      const prompt = typed.map((part) => part.text).join("\n");
      const event = { hook_event_name: "chat.message", session_id: sessionID, prompt };
      const answer = await send(directory, event).catch(() => ({}));
      if (answer.decision) throw new Error(answer.reason);
    },
    "tool.execute.before": async (call, { args }) => {
      const event = { hook_event_name: "tool.execute.before", ...(await describe(call, args)) };
      const answer = await send(directory, event);
      if (answer.decision) throw new Error(answer.reason);
    },
    "tool.execute.after": async (call, result) => {
      const event = { hook_event_name: "tool.execute.after", ...(await describe(call, call.args)) };
      event.tool_response = event.mcp_context ? result : { exit: result?.metadata?.exit };
      await send(directory, event).catch(() => {});
    },
  };
};
