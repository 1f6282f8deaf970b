"""Runs a server on the official SDK: `SCRIPT LOG` on stdio, or `SCRIPT LOG KIND` over HTTP, where it prints its URL."""

import socket
import sys
from typing import Any

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.streamable_http import EventCallback, EventMessage, EventStore
from mcp.types import JSONRPCMessage


class Events(EventStore):
    """Lets a client resume a stream."""

    def __init__(self) -> None:
        self.events: list[tuple[str, JSONRPCMessage | None]] = []

    async def store_event(self, stream_id: str, message: JSONRPCMessage | None) -> str:
        self.events.append((stream_id, message))
        return str(len(self.events) - 1)

    async def replay_events_after(self, last_event_id: str, send_callback: EventCallback) -> str | None:
        wanted = self.events[int(last_event_id)][0]
        for number, (stream, message) in enumerate(self.events):
            if number > int(last_event_id) and stream == wanted and message is not None:
                await send_callback(EventMessage(message, str(number)))
        return wanted


KINDS: dict[str, dict[str, Any]] = {
    "sse": {},
    "resumable": {"event_store": Events(), "retry_interval": 100},
    "json-without-sessions": {"json_response": True, "stateless_http": True},
}


def serve(server: MCPServer) -> None:
    if len(sys.argv) == 2:
        server.run()
        return
    application = server.streamable_http_app(**KINDS[sys.argv[2]])
    port = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{port.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(application, log_level="critical")).run([port])
