"""An agent of Pydantic AI."""

from collections.abc import Sequence
from typing import Any

from meld_rules import Guard
from meld_rules.pydantic_ai import GuardCapability
from pydantic_ai import Agent, AgentRunResult, DeferredToolRequests, DeferredToolResults
from pydantic_ai.messages import ModelMessage, ModelResponse, RetryPromptPart, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

from scripted import Bot, current_script


async def _respond(messages: list[ModelMessage], _info: AgentInfo) -> ModelResponse:
    parts = [part for message in messages for part in message.parts]
    results = [str(part.content) for part in parts if isinstance(part, ToolReturnPart | RetryPromptPart)]
    calls = current_script.get().next_calls(results)
    return ModelResponse([ToolCallPart(name, args, id) for id, name, args in calls] or [TextPart("done")])


def model() -> FunctionModel:
    return FunctionModel(_respond)


class PydanticBot(Bot):
    def __init__(self, guard: Guard, tools: Sequence[Any], later: Sequence[Any] = (), **options: Any) -> None:
        super().__init__()
        capabilities = [GuardCapability(guard, **options), *later]
        self.agent = Agent(model(), tools=tools, output_type=[str, DeferredToolRequests], capabilities=capabilities)
        self.results: dict[str, AgentRunResult[Any]] = {}

    async def _say(self, session: str, text: str) -> bool:
        return await self.run(session, user_prompt=text)

    async def _resume(self, session: str, says_yes: bool) -> bool:
        approvals = {call.tool_call_id: says_yes for call in self.results[session].output.approvals}
        return await self.run(session, deferred_tool_results=DeferredToolResults(approvals=dict(approvals)))

    async def run(self, session: str, **options: Any) -> bool:
        history = self.results[session].all_messages() if session in self.results else None
        self.results[session] = await self.agent.run(message_history=history, **options)
        return isinstance(self.results[session].output, DeferredToolRequests)
