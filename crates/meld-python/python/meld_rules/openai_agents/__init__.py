"""Guards the tools of an agent of the OpenAI Agents SDK. It needs the extra `meld-rules[openai-agents]`."""

from meld_rules.openai_agents._agent import guard_agent

__all__ = ["guard_agent"]
