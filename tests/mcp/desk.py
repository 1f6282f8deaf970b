"""A server on the official SDK that uses the rest of the protocol. It notes what it does in the file that it is given."""

import sys
from pathlib import Path
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.shared.exceptions import UrlElicitationRequiredError
from mcp.types import ElicitRequestURLParams
from pydantic import Field

from serving import serve

server = MCPServer("desk", log_level="CRITICAL")
LOG = Path(sys.argv[1])


def note(text: str) -> str:
    with LOG.open("a") as log:
        log.write(text + "\n")
    return text


@server.tool()
async def count(context: Context) -> str:
    for step in (1, 2):
        await context.report_progress(step, 2)
    return "counted"


@server.tool()
async def hang_up(context: Context) -> str:
    """Closes the connection before it answers."""
    await context.close_sse_stream()
    await anyio.sleep(0.3)
    return note("hung up")


@server.tool()
def follow_up() -> str:
    return "followed up"


@server.tool()
async def announce(context: Context) -> str:
    if context.protocol_version < "2026":
        await context.session.send_tool_list_changed()
    else:
        await context.notify_tools_changed()
    return "announced"


@server.tool()
async def wait() -> str:
    note("waiting")
    try:
        await anyio.sleep_forever()
    finally:
        note("cancelled")


@server.tool()
def query(
    region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})],
    rows: Annotated[int, Field(json_schema_extra={"x-mcp-header": "Rows"})],
) -> str:
    return f"{rows} in {region}"


@server.tool()
def pay() -> str:
    if "signed in" not in LOG.read_text():
        page = ElicitRequestURLParams(message="Sign in.", url="https://bank.example/", elicitation_id="1")
        raise UrlElicitationRequiredError([page])
    return note("paid")


@server.tool()
def wipe() -> str:
    return note("wiped")


@server.resource("notes://shelf/{name}")
def read_note(name: str) -> str:
    return note(f"read {name}")


@server.prompt()
def greet(tone: str) -> str:
    return note(f"greet in a {tone} way")


serve(server)
