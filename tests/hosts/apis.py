"""What the scripted model needs of Anthropic's Messages, OpenAI's Responses and the Gemini API."""

import json
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
# A tool's name, and its arguments.
Call = tuple[str, Json | str]

LAST_WORD = "done"


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return "\n".join(map(text_of, value))
    if isinstance(value, dict) and "text" in value:
        return str(value["text"])
    return json.dumps(value)


def events(items: list[Json]) -> str:
    return "".join(f"event: {item['type']}\ndata: {json.dumps(item)}\n\n" for item in items)


class Anthropic:
    def tools(self, body: Json) -> Json:
        return {tool["name"]: tool for tool in body.get("tools") or []}

    def parts(self, body: Json) -> Iterator[Json]:
        for message in body["messages"]:
            if message["role"] == "user":
                content = message["content"]
                yield from [{"type": "text", "text": content}] if isinstance(content, str) else content

    def said(self, body: Json) -> list[str]:
        return [part["text"] for part in self.parts(body) if part["type"] == "text"]

    def result(self, body: Json, id: str) -> str | None:
        found = [text_of(part.get("content", "")) for part in self.parts(body) if part.get("tool_use_id") == id]
        return found[-1] if found else None

    def reply(self, body: Json, id: str, call: Call | None) -> tuple[str, str]:
        block: Json = (
            {"type": "tool_use", "id": id, "name": call[0], "input": call[1]}
            if call
            else {"type": "text", "text": LAST_WORD}
        )
        stop, usage = "tool_use" if call else "end_turn", {"input_tokens": 10, "output_tokens": 1}
        message = {
            "id": "msg_" + id,
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": [],
            "usage": usage,
        }
        if not body.get("stream"):
            return "application/json", json.dumps({**message, "content": [block], "stop_reason": stop})
        delta = (
            {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
            if call
            else {"type": "text_delta", "text": LAST_WORD}
        )
        return "text/event-stream", events(
            [
                {"type": "message_start", "message": message},
                {
                    "type": "content_block_start",
                    "index": 0,
                    "content_block": {**block, **({"input": {}} if call else {"text": ""})},
                },
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
                {"type": "message_stop"},
            ]
        )


class Responses:
    """A tool in a namespace is called `namespace.tool`. Arguments that are a string make a free-form call."""

    def tools(self, body: Json) -> Json:
        listed = list(body.get("tools") or [])
        listed += [tool for item in body.get("input", []) for tool in item.get("tools") or []]
        found = {}
        for tool in listed:
            if tool.get("type") == "namespace":
                found.update({f"{tool['name']}.{inner['name']}": inner for inner in tool["tools"]})
            else:
                found[tool.get("name") or tool["type"]] = tool
        return found

    def said(self, body: Json) -> list[str]:
        return [
            text_of(item.get("content"))
            for item in body["input"]
            if item.get("role") == "user" or item.get("type") == "agent_message"
        ]

    def result(self, body: Json, id: str) -> str | None:
        found = [
            text_of(item.get("output", item.get("tools")))
            for item in body["input"]
            if item.get("call_id") == id and item["type"].endswith("_output")
        ]
        return found[-1] if found else None

    def reply(self, body: Json, id: str, call: Call | None) -> tuple[str, str]:
        if not call:
            item: Json = {
                "type": "message",
                "role": "assistant",
                "id": "msg_" + id,
                "content": [{"type": "output_text", "text": LAST_WORD}],
            }
        else:
            namespace, _, name = call[0].rpartition(".")
            item = {"call_id": id, "name": name, **({"namespace": namespace} if namespace else {})}
            item.update(
                {"type": "custom_tool_call", "input": call[1]}
                if isinstance(call[1], str)
                else {"type": "function_call", "arguments": json.dumps(call[1])}
            )
        usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
        return "text/event-stream", events(
            [
                {"type": "response.created", "response": {"id": "resp_" + id}},
                {"type": "response.output_item.done", "output_index": 0, "item": item},
                {"type": "response.completed", "response": {"id": "resp_" + id, "usage": usage}},
            ]
        )


class Gemini:
    def tools(self, body: Json) -> Json:
        return {
            tool["name"]: tool for group in body.get("tools") or [] for tool in group.get("functionDeclarations", [])
        }

    def parts(self, body: Json) -> list[Json]:
        return [part for content in body["contents"] if content.get("role") == "user" for part in content["parts"]]

    def said(self, body: Json) -> list[str]:
        return [part["text"] for part in self.parts(body) if "text" in part]

    def result(self, body: Json, id: str) -> str | None:
        parts = self.parts(body)
        at = [n for n, part in enumerate(parts) if part.get("functionResponse", {}).get("id", "").endswith(id)]
        return "\n".join(map(text_of, parts[at[-1]]["functionResponse"]["response"].values())) if at else None

    def reply(self, body: Json, id: str, call: Call | None) -> tuple[str, str]:
        part = {"functionCall": {"id": id, "name": call[0], "args": call[1]}} if call else {"text": LAST_WORD}
        answer = json.dumps(
            {
                "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
                "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11},
            }
        )
        return ("text/event-stream", f"data: {answer}\n\n") if body["streams"] else ("application/json", answer)


Api = Anthropic | Responses | Gemini
