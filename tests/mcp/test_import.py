"""`meldc import` on real servers, and then `meldc mcp` on what it wrote."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from conftest import MELDC

HERE = Path(__file__).parent
FILESYSTEM = HERE / "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"

STATELESS_SERVER = """
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

serveStdio(() => {
  const server = new McpServer({ name: "clock", version: "1" });
  server.registerTool("now", { annotations: { readOnlyHint: true } }, () => ({ content: [] }));
  return server;
}, { legacy: "reject" });
"""

PYTHON_SERVER = """
import enum
import socket
import sys
from typing import Literal

import uvicorn
from mcp.server import MCPServer
from mcp.types import ToolAnnotations

server = MCPServer("shop")

class State(enum.StrEnum):
    OPEN = "open"
    PAID = "paid"

@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def orders(state: State | None = None) -> str:
    return ""

@server.tool()
def ship(speed: Literal["slow", "fast"], items: list[str]) -> str:
    return ""

async def with_token(scope, receive, send):
    if scope["type"] == "http" and dict(scope["headers"]).get(b"authorization") != b"Bearer dummy":
        await send({"type": "http.response.start", "status": 401})
        await send({"type": "http.response.body"})
    else:
        await application(scope, receive, send)

if sys.argv[1:] == ["http"]:
    application, listener = server.streamable_http_app(), socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(with_token, log_level="error")).run([listener])
else:
    server.run()
"""


def meldc(folder: Path, *arguments: str) -> str:
    return subprocess.check_output([MELDC, *arguments], cwd=folder, text=True, timeout=120)


def changes(folder: Path, target: Path, *server: str) -> dict[str, str]:
    lines = meldc(folder, "import", "-o", str(target), "--format", "json", "--", *server).splitlines()
    return {report["tool"]: report["change"] for report in map(json.loads, lines)}


def test_two_commands_guard_the_filesystem_server(tmp_path: Path) -> None:
    notes = tmp_path / "notes"
    notes.mkdir()
    (notes / "old.txt").write_text("Buy milk.")
    server = ["node", str(FILESYSTEM), str(notes)]
    meldc(tmp_path, "import", "--", *server)
    arguments = ["mcp", "-r", "tools.meld", "--agent", "bot", "--", *server]
    proxy = StdioServerParameters(command=MELDC, args=arguments, cwd=tmp_path)
    write = {"path": str(notes / "new.txt"), "content": "Buy tea."}

    async def work() -> None:
        async with Client(proxy) as client:
            read = await client.call_tool("read_text_file", {"path": str(notes / "old.txt")})
            assert (read.is_error, read.content[0].text) == (False, "Buy milk.")
            several = await client.call_tool("read_multiple_files", {"paths": [str(notes / "old.txt")]})
            assert "Buy milk." in several.content[0].text

            assert (await client.call_tool("write_file", write)).is_error
            assert not (notes / "new.txt").exists()
            held = json.loads(meldc(tmp_path, "approvals", "list", "-r", "tools.meld", "--format", "json"))
            meldc(tmp_path, "approvals", "approve", str(held["id"]), "-r", "tools.meld")
            assert not (await client.call_tool("write_file", write)).is_error
            assert (notes / "new.txt").read_text() == "Buy tea."

            edit = {"path": write["path"], "edits": [{"oldText": "tea", "newText": "gin"}]}
            assert (await client.call_tool("edit_file", edit)).is_error
            assert (notes / "new.txt").read_text() == "Buy tea."

    asyncio.run(work())
    meldc(tmp_path, "check", "tools.meld", "--deny-warnings")
    meldc(tmp_path, "import", "--check", "--", *server)


def test_a_server_that_refuses_the_handshake_is_asked_without_it(tmp_path: Path) -> None:
    server = ["node", "--input-type=module", "--eval", STATELESS_SERVER]
    assert changes(HERE, tmp_path / "clock.meld", *server) == {"now": "permitted"}


def test_the_enums_of_a_python_server_become_names(tmp_path: Path) -> None:
    target = tmp_path / "shop.meld"
    assert changes(tmp_path, target, sys.executable, "-c", PYTHON_SERVER) == {"orders": "permitted", "ship": "held"}
    for form in ["(genls paid orders.state)", "(genls fast ship.speed)", "(actionParameter ship items List)"]:
        assert form in target.read_text()


def test_a_remote_server_gives_the_same_tools(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("SHOP_AUTH", "Bearer dummy")
    server = [sys.executable, "-c", PYTHON_SERVER]
    with subprocess.Popen([*server, "http"], stdout=subprocess.PIPE, text=True) as remote:
        try:
            assert remote.stdout
            url = f"http://127.0.0.1:{remote.stdout.readline().strip()}/mcp"
            command = [MELDC, "import", "--url", url]
            refused = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
            assert refused.returncode == 2
            assert "401" in refused.stderr
            meldc(tmp_path, "import", "--url", url, "--header-from-env", "Authorization=SHOP_AUTH")
        finally:
            remote.kill()
    assert changes(tmp_path, tmp_path / "tools.meld", *server) == {"orders": "unchanged", "ship": "unchanged"}
