"""An agent of the OpenAI Agents SDK."""

from collections.abc import Sequence
from typing import Any

from agents import Agent, FunctionTool, RunConfig, Runner, RunState, SQLiteSession, function_tool, set_tracing_disabled
from agents.testing import ModelCall, ModelStep, ScriptedModel, assistant_message, function_call
from meld_rules import Guard
from meld_rules.openai_agents import guard_agent

from scripted import Bot, current_script

set_tracing_disabled(True)


def _respond(request: ModelCall) -> list[Any]:
    results = [str(item["output"]) for item in request.input if item.get("type") == "function_call_output"]
    calls = current_script.get().next_calls(results)
    return [function_call(name, args, call_id=id) for id, name, args in calls] or [assistant_message("done")]


def model() -> ScriptedModel:
    return ScriptedModel([ModelStep(responder=_respond)] * 40)


def agent_with(tools: Sequence[Any], name: str = "shop", **options: Any) -> Agent[Any]:
    tools = [function_tool(tool) if callable(tool) and not isinstance(tool, FunctionTool) else tool for tool in tools]
    return Agent(name, model=model(), tools=list(tools), **options)


class OpenAiBot(Bot):
    def __init__(self, guard: Guard, tools: Sequence[Any] | Agent[Any], **options: Any) -> None:
        super().__init__()
        self.agent = guard_agent(tools if isinstance(tools, Agent) else agent_with(tools), guard, **options)
        self.config = RunConfig()
        self.always_approves = False
        self.memories: dict[str, SQLiteSession] = {}
        self.paused: dict[str, str] = {}

    async def _say(self, session: str, text: str) -> bool:
        return await self._run(session, text)

    async def _resume(self, session: str, says_yes: bool) -> bool:
        state = await RunState.from_string(self.agent, self.paused.pop(session))
        for interruption in state.get_interruptions():
            if says_yes:
                state.approve(interruption, always_approve=self.always_approves)
            else:
                state.reject(interruption)
        return await self._run(session, state)

    async def _run(self, session: str, input: Any) -> bool:
        memory = self.memories.setdefault(session, SQLiteSession(session))
        result = await Runner.run(self.agent, input, session=memory, run_config=self.config)
        if result.interruptions:
            self.paused[session] = result.to_state().to_string()
        return bool(result.interruptions)
