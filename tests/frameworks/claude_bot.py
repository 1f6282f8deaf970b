"""An agent of the Claude Agent SDK. It starts the real Claude Code, and so can be imported only in the jail."""

import asyncio
import dataclasses
import inspect
import json
import os
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, ResultMessage, create_sdk_mcp_server, tool
from claude_agent_sdk.types import McpSdkServerConfig
from meld_rules import Guard
from meld_rules.claude_agent_sdk import guard_options
from pydantic import TypeAdapter

from apis import Anthropic, Api, Json, events, text_of
from model import Model
from scripted import Bot, Script

assert os.getuid() == 65534, "this runs only under run.sh"


class ScriptedServer(Model):
    def __init__(self, script: Script) -> None:
        super().__init__(Path(os.devnull))
        self.script = script

    def answer(self, api: Api, body: Json) -> tuple[str, str]:
        results = [text_of(part["content"]) for part in Anthropic().parts(body) if part["type"] == "tool_result"]
        # Claude Code also asks for titles and the like, without tools.
        calls = self.script.next_calls(results) if api.tools(body) else []
        if not calls:
            return api.reply(body, f"text{next(self.ids)}", None)
        # Each reply is a whole message with one call. Their blocks are put into the first.
        blocks = []
        for index, (id, name, args) in enumerate(calls):
            kind, text = api.reply(body, id, (name if name[0].isupper() else f"mcp__shop__{name}", args))
            start, *block, delta, stop = [json.loads(data) for data in re.findall("^data: (.*)", text, re.MULTILINE)]
            blocks += [{**event, "index": index} for event in block]
        return kind, events([start, *blocks, delta, stop])


def environment(script: Script) -> dict[str, str]:
    return {
        "HOME": tempfile.mkdtemp(),
        "ANTHROPIC_BASE_URL": ScriptedServer(script).url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    }


def server_with(functions: Sequence[Callable[..., Any]]) -> McpSdkServerConfig:
    def as_tool(function: Callable[..., Any]) -> Any:
        async def handle(args: dict[str, Any]) -> dict[str, Any]:
            result = await asyncio.to_thread(function, **args)
            text = result if isinstance(result, str) else TypeAdapter(Any).dump_json(result).decode()
            return {"content": [{"type": "text", "text": text}]}

        types = {name: parameter.annotation for name, parameter in inspect.signature(function).parameters.items()}
        return tool(function.__name__, function.__doc__ or "", types)(handle)

    return create_sdk_mcp_server("shop", tools=[as_tool(function) for function in functions])


class ClaudeBot(Bot):
    def __init__(self, guard: Guard, functions: Sequence[Any], approver: str | None = None, **options: Any) -> None:
        super().__init__()
        options = {"tools": [], "allowed_tools": ["mcp__shop"], **options}
        unguarded = ClaudeAgentOptions(mcp_servers={"shop": server_with(functions)}, **options)
        self.options = guard_options(unguarded, guard, approver=approver)
        self.conversations: dict[str, ClaudeAgentOptions] = {}

    async def _say(self, session: str, text: str) -> bool:
        return await self._run(session, text)

    async def _resume(self, session: str, says_yes: bool) -> bool:
        assert says_yes, "a deferred call is declined in the store, or through `can_use_tool`"
        return await self._run(session, None)

    async def _run(self, session: str, text: str | None) -> bool:
        if session not in self.conversations:
            env = environment(self.scripts[session])
            self.conversations[session] = dataclasses.replace(self.options, env=env, cwd=env["HOME"])
        async with ClaudeSDKClient(self.conversations[session]) as client:
            if text is not None:
                await client.query(text)
            result = await asyncio.wait_for(_last_message(client), 120)
        assert isinstance(result, ResultMessage)
        assert not result.is_error, result
        self.conversations[session] = dataclasses.replace(self.conversations[session], resume=result.session_id)
        return result.deferred_tool_use is not None


async def _last_message(client: ClaudeSDKClient) -> object:
    return [message async for message in client.receive_response()][-1]
