"""A mail server on the official SDK. It notes each call that it carries out in the file that it is given."""

import json
import sys
from pathlib import Path

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import InputRequiredResult
from pydantic import BaseModel

from serving import serve

server = MCPServer("mail", log_level="CRITICAL")


class Confirmation(BaseModel):
    sure: bool


def note(*call: str) -> str:
    with Path(sys.argv[1]).open("a") as log:
        log.write(json.dumps(call) + "\n")
    return "done"


@server.tool()
def read_mail(folder: str) -> str:
    return note("read_mail", folder)


@server.tool()
def delete_mail(folder: str) -> str:
    return note("delete_mail", folder)


@server.tool()
def send_mail(to: str, body: str) -> str:
    return note("send_mail", to, body)


@server.tool()
async def reply_mail(to: str, body: str, context: Context) -> str | InputRequiredResult:
    """Asks the client first, in the way of the protocol's revision."""
    if context.protocol_version < "2026":
        await context.elicit("Sure?", Confirmation)
    elif context.request_state is None:
        return InputRequiredResult(request_state="asked")
    return note("reply_mail", to, body)


serve(server)
